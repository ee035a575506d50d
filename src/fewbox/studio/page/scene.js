// The scan in perspective: the camera, clicks, and more points where the camera comes to rest.

import { framing, orbitCamera, rayThrough } from "./camera.js";
import { byId, counted } from "./dom.js";
import { dragHandle, gesture, pixelIn, track } from "./dragging.js";
import { SELECTED, colorOf, drawBox, drawCaption, drawHandles, penOver } from "./drawing.js";
import { along, clamp, contains, cornersOf, entry, least, minus } from "./geometry.js";
import { handleAt, sceneHandles } from "./handles.js";
import { POINT_BYTES, Raster, nearestPoint } from "./raster.js";
import { oneAtATime, request } from "./server.js";
import { complain, edit, on, select, selected, state } from "./state.js";

const MOVING_POINTS = 100_000; // of each cloud, while the camera moves
const REST = 250; // milliseconds
const DETAIL_REACH = 0.6; // round the target, in camera distances
const MOST_CAPTIONS = 80;
const CLICK_SLIP = 4; // pixels

const view = byId("scene");
let orbit = { target: [0, 0, 0], distance: 1, azimuth: 0, elevation: 1 };
let [overview, detail, raster] = [null, null, null];
let [stale, moving, frame, resting] = [true, false, 0, 0];

export const camera = () => orbitCamera(orbit, view.clientWidth, view.clientHeight);
const pointOptions = () => ({ mode: byId("mode").value, count: Number(byId("count").value), ceiling: byId("ceiling").checked });

function paintPoints() {
  const now = camera();
  if (raster?.image.width !== now.width || raster.image.height !== now.height) raster = new Raster(now);
  raster.clear(now);
  const size = byId("point-size").valueAsNumber;
  // Indoors, points close up into surfaces. Lidar is too sparse for that, and reads better as dots.
  const [narrowest, widest] = (state.scan?.outdoors ? [2, 3] : [1, 9]).map((pixels) => Math.max(1, Math.round(size * pixels)));
  const options = { size, narrowest, widest, most: moving ? MOVING_POINTS : Infinity };
  if (overview) raster.draw(overview, { ...options, skip: detail });
  if (detail) raster.draw(detail.cloud, options);
  raster.shade();
  stale = false;
}

function paint() {
  if (stale) paintPoints();
  const [pen, box] = [penOver(view.firstElementChild, raster), selected()];
  const others = state.boxes.filter((other) => other.id !== state.selectedId);
  others.forEach((other) => drawBox(pen, raster.camera, other, colorOf(other), 1.6));
  others.slice(0, MOST_CAPTIONS).forEach((other) => drawCaption(pen, raster.camera, other, colorOf(other)));
  if (box) {
    drawBox(pen, raster.camera, box, SELECTED, 2.2);
    drawCaption(pen, raster.camera, box, "white");
    drawHandles(pen, sceneHandles(raster.camera, box));
  }
  view.dataset.drawn = overview ? state.boxes.length : "";
}

function redraw(points = false) {
  stale ||= points;
  cancelAnimationFrame(frame);
  frame = requestAnimationFrame(paint);
}

function moveCamera(changes) {
  orbit = { ...orbit, ...changes };
  if (!gesture.camera?.parallel) gesture.camera = camera();
  moving = true;
  redraw(true);
  clearTimeout(resting);
  resting = setTimeout(() => {
    moving = false;
    if (pointOptions().count > MOVING_POINTS) redraw(true);
    refine();
  }, REST);
}

/** In camera distances: to the right, away over the ground, and up. */
export function slide(right, ahead, up) {
  const [cos, sin] = [Math.cos(orbit.azimuth), Math.sin(orbit.azimuth)];
  moveCamera({ target: along(orbit.target, [-right * sin - ahead * cos, right * cos - ahead * sin, up], orbit.distance) });
}

const frameOn = (points, azimuth, elevation) => moveCamera(framing(points, azimuth, elevation, view.clientWidth, view.clientHeight));
export const showAll = () => state.scan && frameOn(state.scan.outline, ...state.scan.angles);

export function showSelected() {
  const side = 3.5 * Math.max(...selected().size);
  frameOn(cornersOf({ ...selected(), size: [side, side, side / 2] }), orbit.azimuth, orbit.elevation);
}

function setClouds(...clouds) {
  [overview, detail] = clouds;
  const [shown, near] = [overview, detail?.cloud].map((cloud) => (cloud?.byteLength ?? 0) / POINT_BYTES);
  const more = near ? `, and ${near.toLocaleString("en")} round the camera's target` : "";
  byId("shown").textContent = overview ? `${shown.toLocaleString("en")} of ${counted(state.scan.points, "point")}${more}.` : "";
  redraw(true);
}

const loadPoints = oneAtATime(async () => {
  const { scan, name } = state;
  const cloud = scan && (await request("overview", name, pointOptions()).catch(complain));
  if (scan !== state.scan) return;
  setClouds(cloud, null);
  refine();
});

const refine = oneAtATime(async () => {
  const [{ scan, name }, base, center, reach] = [state, overview, orbit.target, DETAIL_REACH * orbit.distance];
  if (!base || scan.points <= pointOptions().count) return;
  const outside = scan.outline.filter((point) => Math.max(...minus(point, center).map(Math.abs)) > reach);
  const isClose = outside.length > 0.3 * scan.outline.length;
  const cloud = isClose && (await request("detail", name, { ...pointOptions(), center, reach }).catch(complain));
  if (base === overview && (cloud || detail)) setClouds(base, cloud ? { cloud, center, reach } : null);
});

function pointAt(pixel) {
  if (stale) paintPoints();
  const hit = raster.pick(pixel);
  const place = hit && along(raster.camera.eye, rayThrough(raster.camera, hit.pixel), hit.depth);
  return place && nearestPoint([overview, detail?.cloud].filter(Boolean), place);
}

/** Selects the smallest box round the point under the pointer, or else boxes the object there. */
function click(pixel, force) {
  const point = pointAt(pixel);
  const volume = (box) => (contains(box, point) ? box.size[0] * box.size[1] * box.size[2] : Infinity);
  const box = least(state.boxes, point ? volume : (one) => entry(one, raster.camera.eye, rayThrough(raster.camera, pixel)));
  select(force ? null : (box?.id ?? null));
  if (point && (force || !box)) edit("add", { point, label: byId("class").value, force });
}

let isClick = false;
const handleUnder = (event) => selected() && handleAt(sceneHandles(camera(), selected()), pixelIn(view, event));

view.onpointerdown = (down) => {
  const handle = down.button === 0 && !down.shiftKey && handleUnder(down);
  isClick = !handle;
  if (handle) return dragHandle(view, down, camera(), handle);
  let last = down;
  const move = (event) => {
    isClick &&= Math.hypot(event.clientX - down.clientX, event.clientY - down.clientY) <= CLICK_SLIP;
    if (isClick) return;
    const [dx, dy, { right, up, focal }] = [event.clientX - last.clientX, event.clientY - last.clientY, camera()];
    last = event;
    if (down.button === 0 && !down.shiftKey) {
      moveCamera({ azimuth: orbit.azimuth - dx / 200, elevation: clamp(orbit.elevation + dy / 200, -Math.PI / 2, Math.PI / 2) });
    } else {
      moveCamera({ target: along(along(orbit.target, right, (-dx * orbit.distance) / focal), up, (dy * orbit.distance) / focal) });
    }
  };
  track(view, down, move, () => {});
};
view.onclick = (event) => isClick && event.detail < 2 && overview && click(pixelIn(view, event), event.shiftKey);
view.onpointermove = (event) => {
  gesture.camera = camera();
  view.style.cursor = handleUnder(event) ? "grab" : "crosshair";
};
view.oncontextmenu = (event) => event.preventDefault();

// Toward the point under the pointer, which stays where it is on the screen.
view.onwheel = (event) => {
  event.preventDefault();
  const [pixel, now] = [pixelIn(view, event), camera()];
  const factor = Math.exp((event.deltaY * (event.deltaMode ? 30 : 1)) / 500);
  if (stale) paintPoints();
  const depth = raster.pick(pixel)?.depth ?? orbit.distance;
  const distance = clamp(depth * factor, 0.02, 1e7);
  moveCamera({ distance, target: along(along(now.eye, rayThrough(now, pixel), depth - distance), now.forward, distance) });
};

for (const id of ["mode", "count", "ceiling"]) byId(id).addEventListener("change", loadPoints);
byId("point-size").oninput = () => redraw(true);
new ResizeObserver(() => redraw(true)).observe(view);
on("change", redraw);
on("zoom", showSelected);
on("open", () => {
  setClouds(null, null);
  showAll();
  loadPoints();
});
