// Where the selected box can be taken hold of, and what a drag does to it.
// A handle has a `point` and its `pixel`, and either `faces` to pull, two axes that it `slides` along, or it `turns`.

import { CLOSE_UPS, project } from "./camera.js";
import { along, axesOf, clamp, cornersOf, dot, least, minus, moved, pointOf, pulled, turned } from "./geometry.js";

const GRASP = 8; // pixels
const SMALLEST = 45; // pixels across, below which handles would cover the box
const HEADING = 1.4; // half lengths from the centre

const signsOf = (faces) => faces.reduce((signs, [axis, side]) => signs.with(axis, side), [0, 0, 0]);
const gap = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);

function placed(camera, box, handles) {
  const points = handles.map((handle) => pointOf(box, handle.turns ? [HEADING, 0, 0] : signsOf(handle.faces ?? [])));
  return handles.map((handle, at) => ({ ...handle, point: points[at], pixel: project(camera, points[at]) })).filter((one) => one.pixel);
}

export function sceneHandles(camera, box) {
  const corners = cornersOf(box).map((corner) => project(camera, corner)).filter(Boolean);
  if (!corners.some((corner) => gap(corner, corners[0]) > SMALLEST)) return [];
  const facing = (axis) => Math.abs(dot(axesOf(box)[axis], camera.forward));
  const faces = [0, 1, 2].filter((axis) => facing(axis) < 0.97).flatMap((axis) => [-1, 1].map((side) => ({ faces: [[axis, side]] })));
  return placed(camera, box, [...faces, ...(facing(2) > 0.15 ? [{ slides: [0, 1] }, { turns: true }] : [])]);
}

export function closeUpHandles(camera, box, name) {
  const [across, upward] = CLOSE_UPS[name];
  const faces = [across, upward].flatMap((axis) => [-1, 1].map((side) => ({ faces: [[axis, side]] })));
  return placed(camera, box, name === "top" ? [...faces, { turns: true }] : faces);
}

export const handleAt = (handles, pixel) => least(handles, (one) => (gap(one.pixel, pixel) <= GRASP ? gap(one.pixel, pixel) : Infinity));

/** In a close-up, every edge and corner can be pulled, and the inside slides. */
export function outlineHandleAt(camera, box, name, pixel) {
  const axes = CLOSE_UPS[name].slice(0, 2);
  const middle = project(camera, box.center);
  const offsets = [pixel[0] - middle[0], middle[1] - pixel[1]];
  const halves = axes.map((axis) => (box.size[axis] * camera.focal) / 2);
  const beyond = offsets.map((offset, at) => Math.abs(offset) - halves[at]);
  if (Math.max(...beyond) > GRASP) return undefined;
  const faces = axes.map((axis, at) => [axis, Math.sign(offsets[at]) || 1]).filter((_, at) => beyond[at] > -Math.min(GRASP, halves[at] / 2));
  return placed(camera, box, [faces.length ? { faces } : { slides: axes }])[0];
}

/** The box after the pointer has taken the handle [dx, dy] pixels away. */
export function dragged(camera, box, handle, [dx, dy]) {
  // The pixels that the handle moves for a metre along each of the box's axes.
  const rates = axesOf(box).map((axis) => {
    const [x, y] = project(camera, along(handle.point, axis, 1e-5)) ?? handle.pixel;
    return [(x - handle.pixel[0]) * 1e5, (y - handle.pixel[1]) * 1e5];
  });
  if (handle.faces) {
    const step = ([x, y]) => (dx * x + dy * y) / (x * x + y * y);
    return handle.faces.reduce((changed, [axis, side]) => pulled(changed, axis, side, step(rates[axis])), box);
  }
  const [first, second] = handle.slides ?? [0, 1];
  const [[a, b], [c, d]] = [rates[first], rates[second]];
  const most = 100 * Math.max(...box.size); // a plane that is seen edge on would send it out of sight
  const [one, two] = [dx * d - dy * c, dy * a - dx * b].map((area) => clamp(area / (a * d - b * c) || 0, -most, most));
  if (handle.slides) return moved(moved(box, first, one), second, two);
  return turned(box, Math.atan2(two, dot(minus(handle.point, box.center), axesOf(box)[0]) + one));
}
