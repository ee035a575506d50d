// A camera has an eye, the directions right, up and forward, a focal length and a picture size in pixels.
// If it is `parallel`, it has no perspective, and `focal` is pixels a metre.

import { along, axesOf, clamp, dot, minus, scaled } from "./geometry.js";

const FOCAL = 1.3; // in lengths of the picture's shorter side
const CLOSE_UP_MARGIN = 1.6;
// For each close-up: the box's axes that run right and up, and the side that it is seen from.
export const CLOSE_UPS = { top: [0, 1, [2, 1]], side: [0, 2, [1, -1]], front: [1, 2, [0, 1]] };

export function orbitCamera({ target, distance, azimuth, elevation }, width, height) {
  const [cosA, sinA, cosE, sinE] = [Math.cos(azimuth), Math.sin(azimuth), Math.cos(elevation), Math.sin(elevation)];
  const [right, up, forward] = [[-sinA, cosA, 0], [-cosA * sinE, -sinA * sinE, cosE], [-cosA * cosE, -sinA * cosE, -sinE]];
  const eye = along(target, forward, -distance);
  return { eye, right, up, forward, focal: FOCAL * Math.min(width, height), width, height, near: distance / 200 };
}

/** The nearest orbit from these angles that has all the points in sight. */
export function framing(points, azimuth, elevation, width, height) {
  const { right, up, forward, focal } = orbitCamera({ target: [0, 0, 0], distance: 1, azimuth, elevation }, width, height);
  const middle = (values) => (Math.min(...values) + Math.max(...values)) / 2;
  const target = [0, 1, 2].map((axis) => middle(points.map((point) => point[axis])));
  const needs = points.map((point) => {
    const offset = minus(point, target);
    const aside = Math.max(Math.abs(dot(offset, right)) / width, Math.abs(dot(offset, up)) / height);
    return 2.1 * focal * aside - dot(offset, forward);
  });
  return { target, distance: clamp(Math.max(...needs), 0.02, 1e7), azimuth, elevation };
}

export function closeUpCamera(box, name, width, height, zoom = 1) {
  const [across, upward, [depth, side]] = CLOSE_UPS[name];
  const axes = axesOf(box);
  // A thin box is not enlarged so far that nothing else shows.
  const span = (axis) => CLOSE_UP_MARGIN * Math.max(box.size[axis], 0.3 * Math.max(...box.size));
  const focal = zoom * Math.min(width / span(across), height / span(upward));
  const forward = scaled(axes[depth], -side);
  const reach = 0.6 * box.size[depth]; // what lies farther before or behind the box would hide it
  const eye = along(box.center, forward, -reach);
  return { eye, right: axes[across], up: axes[upward], forward, focal, width, height, parallel: true, near: 0, far: 2 * reach };
}

/** [x, y], or null behind the camera. */
export function project({ eye, right, up, forward, focal, width, height, parallel, near }, point) {
  const offset = minus(point, eye);
  const depth = dot(offset, forward);
  if (!parallel && depth <= near) return null;
  const zoom = parallel ? focal : focal / depth;
  return [width / 2 + zoom * dot(offset, right), height / 2 - zoom * dot(offset, up)];
}

export const rayThrough = ({ right, up, forward, focal, width, height }, [x, y]) =>
  along(along(forward, right, (x - width / 2) / focal), up, (height / 2 - y) / focal);
