// Draws the scene that page.py embeds: points with WebGL, and boxes over them on a 2D canvas.
"use strict";

const byId = (id) => document.getElementById(id);
const scene = JSON.parse(byId("scene").textContent);
const unpack = (text) => Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
const along = (point, direction, step) => point.map((value, axis) => value + step * direction[axis]);

const FOCAL = 1.3; // in lengths of the window's shorter side
const orbit = { target: scene.target, distance: scene.distance, azimuth: scene.angles[0], elevation: scene.angles[1] };
const hiddenClasses = new Set();

function camera() {
  const [cosA, sinA] = [Math.cos(orbit.azimuth), Math.sin(orbit.azimuth)];
  const [cosE, sinE] = [Math.cos(orbit.elevation), Math.sin(orbit.elevation)];
  const forward = [-cosA * cosE, -sinA * cosE, -sinE];
  return {
    right: [-sinA, cosA, 0],
    up: [-cosA * sinE, -sinA * sinE, cosE],
    forward,
    eye: along(orbit.target, forward, -orbit.distance),
    focal: FOCAL * Math.min(innerWidth, innerHeight),
  };
}

function pointPainter(gl) {
  const program = gl.createProgram();
  const shaders = {
    [gl.VERTEX_SHADER]: `
      attribute vec4 point; attribute vec3 color; varying vec3 paint;
      uniform mat3 axes; uniform vec3 eye; uniform vec2 zoom; uniform float focal, near;
      void main() {
        vec3 seen = (point.xyz - eye) * axes;
        gl_Position = vec4(seen.xy * zoom, seen.z - 2.0 * near, seen.z);
        gl_PointSize = clamp(2.0 * point.w * focal / seen.z, 1.5, 40.0);
        paint = color;
      }`,
    [gl.FRAGMENT_SHADER]: `
      precision mediump float; varying vec3 paint;
      void main() {
        if (length(gl_PointCoord - 0.5) > 0.5) discard;
        gl_FragColor = vec4(paint, 1.0);
      }`,
  };
  for (const [kind, source] of Object.entries(shaders)) {
    const shader = gl.createShader(Number(kind));
    gl.shaderSource(shader, source);
    gl.compileShader(shader);
    gl.attachShader(program, shader);
  }
  gl.linkProgram(program);
  gl.useProgram(program);
  gl.enable(gl.DEPTH_TEST);
  const upload = (bytes) => {
    const buffer = gl.createBuffer();
    gl.bindBuffer(gl.ARRAY_BUFFER, buffer);
    gl.bufferData(gl.ARRAY_BUFFER, bytes, gl.STATIC_DRAW);
    return buffer;
  };
  const feed = (name, buffer, width, type) => {
    gl.bindBuffer(gl.ARRAY_BUFFER, buffer);
    gl.enableVertexAttribArray(gl.getAttribLocation(program, name));
    gl.vertexAttribPointer(gl.getAttribLocation(program, name), width, type, true, 0, 0);
  };
  const uniform = (name) => gl.getUniformLocation(program, name);
  const points = unpack(scene.points); // x, y, z and radius, four bytes each
  feed("point", upload(points), 4, gl.FLOAT);
  const paints = Object.values(scene.paints).map((colors) => upload(unpack(colors)));

  return ({ right, up, forward, eye, focal }) => {
    feed("color", paints[byId("paint").selectedIndex], 3, gl.UNSIGNED_BYTE);
    gl.viewport(0, 0, gl.canvas.width, gl.canvas.height);
    gl.uniformMatrix3fv(uniform("axes"), false, [...right, ...up, ...forward]);
    gl.uniform3fv(uniform("eye"), eye);
    gl.uniform2f(uniform("zoom"), (2 * focal) / innerWidth, (2 * focal) / innerHeight);
    gl.uniform1f(uniform("focal"), focal * devicePixelRatio);
    gl.uniform1f(uniform("near"), orbit.distance / 100);
    gl.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT);
    gl.drawArrays(gl.POINTS, 0, points.length / 16);
  };
}

function drawBoxes({ right, up, forward, eye, focal }) {
  const pen = byId("lines").getContext("2d");
  const { color: ink, backgroundColor, font } = getComputedStyle(document.body);
  pen.scale(devicePixelRatio, devicePixelRatio);
  Object.assign(pen, { font, lineCap: "round", textAlign: "center" });
  const project = (point) => {
    const offset = along(point, eye, -1);
    const zoom = focal / dot(offset, forward);
    return zoom > 0 ? [innerWidth / 2 + zoom * dot(offset, right), innerHeight / 2 - zoom * dot(offset, up)] : null;
  };
  const outline = (box, color, width, dashes) => {
    const corners = box.corners.map(project);
    pen.beginPath();
    for (const [from, to] of scene.edges.filter((edge) => edge.every((end) => corners[end]))) {
      pen.moveTo(...corners[from]);
      pen.lineTo(...corners[to]);
    }
    Object.assign(pen, { strokeStyle: color, lineWidth: width }).setLineDash(dashes);
    pen.stroke();
  };
  const wanted = (box) => !hiddenClasses.has(box.label);
  const shown = scene.boxes.filter((box) => wanted(box) && (box.score ?? 1) >= byId("score").valueAsNumber);
  scene.targets.filter(wanted).forEach((box) => outline(box, ink, 1.2, [5, 4]));
  shown.forEach((box) => outline(box, box.color, 2, []));
  // The best come last, so that they end on top.
  for (const box of shown.sort((a, b) => a.score - b.score)) {
    const top = box.corners.map(project).filter(Boolean).sort((a, b) => a[1] - b[1])[0];
    if (!top) continue;
    const text = box.score === null ? box.label : `${box.label} ${box.score.toFixed(2)}`;
    const width = pen.measureText(text).width + 10;
    pen.fillStyle = box.color;
    pen.fillRect(top[0] - width / 2, top[1] - 24, width, 20);
    pen.fillStyle = backgroundColor;
    pen.fillText(text, top[0], top[1] - 9);
  }
}

function addControls() {
  for (const label of [...new Set([...scene.boxes, ...scene.targets].map((box) => box.label))].sort()) {
    const [boxes, targets] = [scene.boxes, scene.targets].map((all) => all.filter((box) => box.label === label));
    const tick = Object.assign(document.createElement("input"), { type: "checkbox", checked: true });
    tick.style.accentColor = (boxes[0] ?? targets[0]).color;
    tick.oninput = () => hiddenClasses[tick.checked ? "delete" : "add"](label);
    const row = byId("classes").appendChild(document.createElement("label"));
    row.append(tick, `${boxes.length} ${label}` + (scene.targets.length ? ` (${targets.length} labelled)` : ""));
  }
  byId("paint").append(...Object.keys(scene.paints).map((name) => new Option(name)));
  byId("paints").hidden = byId("paint").length < 2;
  byId("scores").hidden = scene.boxes.every((box) => box.score === null);

  const clamp = (value, least, most) => Math.min(Math.max(value, least), most);
  const surface = byId("lines");
  surface.oncontextmenu = (event) => event.preventDefault();
  surface.onpointerdown = (event) => surface.setPointerCapture(event.pointerId);
  surface.onpointermove = ({ buttons, shiftKey, movementX, movementY }) => {
    if (!buttons) return;
    if (buttons === 1 && !shiftKey) {
      orbit.azimuth -= movementX / 200;
      orbit.elevation = clamp(orbit.elevation + movementY / 200, -Math.PI / 2, Math.PI / 2);
    } else {
      const { right, up, focal } = camera();
      const step = orbit.distance / focal;
      orbit.target = along(along(orbit.target, right, -movementX * step), up, movementY * step);
    }
    redraw();
  };
  surface.onwheel = (event) => {
    event.preventDefault();
    orbit.distance = clamp(orbit.distance * Math.exp(event.deltaY / 700), scene.distance / 1000, scene.distance * 20);
    redraw();
  };
  addEventListener("input", redraw);
  addEventListener("resize", redraw);
}

const gl = byId("points").getContext("webgl", { antialias: false });
const drawPoints = gl && pointPainter(gl);
if (!gl) document.querySelector("footer").textContent = "This browser has WebGL turned off, so it shows no points.";
let pending = 0;

function redraw() {
  cancelAnimationFrame(pending);
  pending = requestAnimationFrame(() => {
    for (const canvas of document.querySelectorAll("canvas")) {
      canvas.width = innerWidth * devicePixelRatio;
      canvas.height = innerHeight * devicePixelRatio;
    }
    document.querySelector("output").value = byId("score").valueAsNumber.toFixed(2);
    drawPoints?.(camera());
    drawBoxes(camera());
  });
}

addControls();
redraw();
