// Vectors are arrays of three numbers. A box has a center, size, yaw and tilt, in metres with z up.

export const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
export const along = (point, direction, step) => point.map((value, axis) => value + step * direction[axis]);
export const minus = (a, b) => along(a, b, -1);
export const scaled = (vector, factor) => vector.map((value) => value * factor);
export const clamp = (value, least, most) => Math.min(Math.max(value, least), most);
export const least = (items, cost) =>
  items.reduce((best, item) => (cost(item) < (best === undefined ? Infinity : cost(best)) ? item : best), undefined);

const THINNEST = 0.002;
const CORNER_SIGNS = [0, 1, 2, 3, 4, 5, 6, 7].map((bits) => [1, 2, 4].map((bit) => (bits & bit ? 1 : -1)));
export const EDGES = CORNER_SIGNS.flatMap((_, from) => [1, 2, 4].filter((bit) => !(from & bit)).map((bit) => [from, from | bit]));

export function axesOf({ yaw, tilt }) {
  const [cos, sin] = [Math.cos(yaw), Math.sin(yaw)];
  return tilt.map(([x, y, z]) => [cos * x - sin * y, sin * x + cos * y, z]);
}

/** `signs` are -1 to 1 along each of the box's axes. */
export const pointOf = (box, signs) =>
  axesOf(box).reduce((point, axis, at) => along(point, axis, (signs[at] * box.size[at]) / 2), box.center);
export const cornersOf = (box) => CORNER_SIGNS.map((signs) => pointOf(box, signs));
export const rowOf = (box) => [...box.center, ...box.size, box.yaw];

export const contains = (box, point) =>
  axesOf(box).every((axis, at) => Math.abs(dot(minus(point, box.center), axis)) <= box.size[at] / 2 + 1e-3);

/** How far along the ray it enters the box, or Infinity. */
export function entry(box, origin, direction) {
  const spans = axesOf(box).map((axis, at) =>
    [-1, 1].map((side) => ((side * box.size[at]) / 2 - dot(minus(origin, box.center), axis)) / dot(direction, axis)),
  );
  const enters = Math.max(...spans.map((span) => Math.min(...span)));
  return enters > 0 && enters <= Math.min(...spans.map((span) => Math.max(...span))) ? enters : Infinity;
}

export const moved = (box, axis, step) => ({ ...box, center: along(box.center, axesOf(box)[axis], step) });
export const turned = (box, angle) => ({ ...box, yaw: box.yaw + angle });
/** The same solid, heading a quarter turn to the left. */
export const quarterTurned = (box) => ({ ...turned(box, Math.PI / 2), size: [box.size[1], box.size[0], box.size[2]] });

/** Moves one face by `step` along the axis. The opposite face stays. */
export function pulled(box, axis, side, step) {
  const size = box.size.with(axis, Math.max(box.size[axis] + side * step, THINNEST));
  return { ...moved(box, axis, (side * (size[axis] - box.size[axis])) / 2), size };
}
