// Changing the selected box by its handles or by the arrow keys, in any view. Each gesture is one edit.

import { axesOf, dot, least, moved, rowOf, turned } from "./geometry.js";
import { dragged } from "./handles.js";
import { edit, selected, state, update } from "./state.js";

const NUDGE = 0.02; // of the box's mean side
const NUDGE_ANGLE = Math.PI / 180;

/** The box as it was when the present gesture began. */
export const gesture = { before: null, camera: null };

export const reshape = (box) => edit("reshape", { id: state.selectedId, row: rowOf(box) }, box);

export function endGesture() {
  const { before } = gesture;
  gesture.before = null;
  if (before && state.draft && state.draft !== before) reshape(state.draft);
}

/** False if there was none. */
export function cancelGesture() {
  if (!gesture.before) return false;
  gesture.before = null;
  update({ draft: null });
  return true;
}

export const pixelIn = (view, { clientX, clientY }) => {
  const { left, top } = view.querySelector("canvas").getBoundingClientRect();
  return [clientX - left, clientY - top];
};

/** Calls `move` with each event of the pointer that has gone down, and then `end`. */
export function track(view, down, move, end) {
  const tracking = new AbortController();
  const { signal } = tracking;
  view.setPointerCapture(down.pointerId);
  view.addEventListener("pointermove", move, { signal });
  for (const name of ["pointerup", "pointercancel"]) {
    view.addEventListener(name, (event) => (tracking.abort(), end(event)), { signal });
  }
}

export function dragHandle(view, down, camera, handle) {
  const box = (gesture.before = selected());
  const move = ({ clientX, clientY }) => {
    const offset = [clientX - down.clientX, clientY - down.clientY];
    if (gesture.before === box && (state.draft || Math.hypot(...offset) > 2)) update({ draft: dragged(camera, box, handle, offset) });
  };
  track(view, down, move, ({ type }) => (type === "pointerup" ? endGesture() : cancelGesture()));
}

/** One step along the box's axis that is nearest to the screen's, in the view that the pointer was last over. */
export function nudge([right, up], shifted) {
  const { camera } = gesture;
  const box = selected();
  const step = NUDGE * Math.cbrt(box.size[0] * box.size[1] * box.size[2]);
  const axes = axesOf(box);
  const usable = camera.parallel ? [0, 1, 2] : [0, 1]; // in the scene, up is away over the ground
  const nearest = (direction, among) => least(among, (axis) => -Math.abs(dot(axes[axis], direction)));
  const across = nearest(camera.right, usable);
  const upward = nearest(camera.up, usable.filter((axis) => axis !== across));
  const [axis, direction] = right ? [across, camera.right] : [upward, camera.up];
  gesture.before ??= box;
  if (shifted) update({ draft: right ? turned(box, -right * NUDGE_ANGLE) : moved(box, 2, up * step) });
  else update({ draft: moved(box, axis, (right + up) * step * (Math.sign(dot(axes[axis], direction)) || 1)) });
}
