// The selected box from the top, the side and the front, among all the scan's points round it.

import { CLOSE_UPS } from "./camera.js";
import { byId } from "./dom.js";
import { dragHandle, gesture, pixelIn } from "./dragging.js";
import { SELECTED, drawCloseUp, drawHandles } from "./drawing.js";
import { clamp, rowOf } from "./geometry.js";
import { closeUpHandles, handleAt, outlineHandleAt } from "./handles.js";
import { oneAtATime, request } from "./server.js";
import { on, selected, state } from "./state.js";

export const cameras = {};
let [cloud, loaded, zoom, frame] = [null, "", 1, 0];

const loadPoints = oneAtATime(async () => {
  const [box, mode] = [state.boxes.find(({ id }) => id === state.selectedId), byId("mode").value];
  const wanted = JSON.stringify([state.name, state.selectedId, mode]);
  if (!box || wanted === loaded) return;
  loaded = wanted;
  cloud = await request("close_up", state.name, { mode, row: rowOf(box) }).catch(() => null);
  redraw();
});

function paint() {
  const box = selected();
  for (const name of Object.keys(CLOSE_UPS)) {
    const canvas = byId(name).firstElementChild;
    canvas.hidden = !box;
    if (!box) continue;
    const size = [canvas.clientWidth, canvas.clientHeight];
    const { pen, camera } = drawCloseUp(canvas, size, name, cloud, box, SELECTED, gesture.before ?? box, zoom);
    drawHandles(pen, closeUpHandles(camera, box, name));
    if (gesture.camera === cameras[name]) gesture.camera = camera;
    cameras[name] = camera;
  }
}

function redraw() {
  cancelAnimationFrame(frame);
  frame = requestAnimationFrame(paint);
}

for (const name of Object.keys(CLOSE_UPS)) {
  const view = byId(name);
  const handleUnder = (event) => {
    const [camera, box, pixel] = [cameras[name], selected(), pixelIn(view, event)];
    return box && camera && (handleAt(closeUpHandles(camera, box, name), pixel) ?? outlineHandleAt(camera, box, name, pixel));
  };
  view.onpointerdown = (down) => {
    const handle = down.button === 0 && handleUnder(down);
    if (handle) dragHandle(view, down, cameras[name], handle);
  };
  view.onpointermove = (event) => {
    const handle = handleUnder(event);
    if (selected()) gesture.camera = cameras[name] ?? gesture.camera;
    view.style.cursor = !handle ? "" : handle.slides ? "move" : "grab";
  };
  view.onwheel = (event) => {
    event.preventDefault();
    zoom = clamp(zoom * Math.exp(-Math.sign(event.deltaY) / 6), 0.4, 1.5);
    redraw();
  };
  new ResizeObserver(redraw).observe(view);
}

byId("mode").addEventListener("change", loadPoints);
on("open", () => ([cloud, loaded] = [null, ""]));
on("change", () => {
  redraw();
  loadPoints();
});
