// What each button and key does.

import "./close_ups.js";
import "./fields.js";
import "./panel.js";
import { byId, element } from "./dom.js";
import { cancelGesture, endGesture, gesture, nudge, reshape } from "./dragging.js";
import { quarterTurned, turned } from "./geometry.js";
import { step } from "./scan_list.js";
import { showAll, showSelected, slide } from "./scene.js";
import { request } from "./server.js";
import * as sheet from "./sheet.js";
import { complain, edit, poll, reloadFolder, select, selected, start, state, update } from "./state.js";

const SLIDE = 0.04; // camera distances for each press of a key
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
const SLIDES = { w: [0, 1, 0], s: [0, -1, 0], a: [-1, 0, 0], d: [1, 0, 0], q: [0, 0, -1], e: [0, 0, 1] };

const editSelected = (name, args = {}) => selected() && edit(name, { id: state.selectedId, ...args });
const job = (what) => request("job", state.name, { what }).then(poll, complain);
let offered = null; // the detection that Review went to. A decision on that one leads to the next

async function review() {
  sheet.close();
  await edit("review", selected()?.kind === "detection" ? { id: state.selectedId } : {});
  offered = state.selectedId;
}

async function decide(accept) {
  if (sheet.isOpen()) return sheet.decide(accept);
  if (selected()?.kind !== "detection") return;
  const id = state.selectedId;
  select(null); // at once, so that a second press finds nothing to decide on
  if ((await edit("decide", { id, accept })) && id === offered) review();
}

async function download(what, name) {
  update({ message: { text: "Exporting…" } });
  const content = await request("download", state.name, { what, detections: byId("with-detections").checked }).catch(complain);
  if (!content) return;
  const link = element("a", { href: URL.createObjectURL(new Blob([content])), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
  update({ message: { text: `Exported ${name}.` } });
}

const buttons = {
  next: () => state.scan && edit("set_done", { done: true, advance: true }),
  undo: () => edit("undo"),
  redo: () => edit("redo"),
  teach: () => job("teach"),
  cancel: () => job("cancel"),
  "search-all": () => job("search"),
  "open-sheet": sheet.open,
  "close-sheet": sheet.close,
  "choose-all": sheet.chooseAll,
  "accept-chosen": () => decide(true),
  "reject-chosen": () => decide(false),
  "accept-all": () => edit("accept_all", { everywhere: sheet.everywhere() }),
  review,
  accept: () => decide(true),
  reject: () => decide(false),
  refit: () => editSelected("refit"),
  "usual-size": () => editSelected("usual_size"),
  flip: () => selected() && reshape(turned(selected(), Math.PI)),
  delete: () => (editSelected("delete"), (state.selectedId = null)),
  "export-boxes": ({ value } = byId("format")) => download(value, value === "table" ? "boxes.csv" : `${value}.zip`),
  "export-counts": () => download("counts", "counts.csv"),
  "export-model": () => download("model", "model.safetensors"),
};

// Those marked true also work while the sheet hides the scan.
const keys = {
  Y: ["Accept", buttons.accept, true],
  N: ["Reject", buttons.reject, true],
  R: ["Go to the least certain detection", review, true],
  V: ["Open or close the sheet", () => (sheet.isOpen() ? sheet.close() : sheet.open()), true],
  F: ["Try another fit", buttons.refit],
  U: ["Give the class's usual size", buttons["usual-size"]],
  G: ["Flip the heading", buttons.flip],
  "Shift+G": ["Head the next side", () => selected() && reshape(quarterTurned(selected()))],
  Z: ["Zoom to the box, or to the scan", () => (selected() ? showSelected() : showAll())],
  Delete: ["Delete", buttons.delete],
  Escape: ["Cancel a drag, or select nothing", () => (sheet.isOpen() ? sheet.close() : select(null)), true],
  "Ctrl+Enter": ["This scan is done, next", buttons.next],
  PageDown: ["Next scan", () => step(1), true],
  PageUp: ["Previous scan", () => step(-1), true],
  "Ctrl+C": ["Copy the box, or all labels", () => editSelected("copy") || edit("copy")],
  "Ctrl+V": ["Paste, in any scan", () => edit("paste")],
  "Ctrl+Z": ["Undo", buttons.undo, true],
  "Ctrl+Shift+Z": ["Redo", buttons.redo, true],
};
const otherKeys = { Arrows: "Nudge", "Shift+Arrows": "Turn, raise or lower", "W A S D Q E": "Move the view", "1 to 9": "Choose a class" };

function actionFor({ key, ctrlKey, metaKey, shiftKey, repeat }) {
  const plain = !ctrlKey && !metaKey;
  if (gesture.before && key === "Escape") return cancelGesture;
  if (plain && key in ARROWS && selected() && !sheet.isOpen()) return () => nudge(ARROWS[key], shiftKey);
  if (plain && key === "a" && sheet.isOpen()) return sheet.chooseAll;
  if (plain && key in SLIDES) return () => slide(...SLIDES[key].map((step) => SLIDE * step));
  if (plain && state.folder.classes[key - 1]) return () => (byId("class").value = state.folder.classes[key - 1].label);
  const name = key === "Backspace" ? "Delete" : key.length === 1 ? key.toUpperCase() : key;
  const [, action, inSheet] = keys[`${plain ? "" : "Ctrl+"}${shiftKey ? "Shift+" : ""}${name}`] ?? [];
  if (name === "C" && !getSelection().isCollapsed) return undefined; // text is being copied
  if (gesture.before || (repeat && plain && !name.startsWith("Page"))) return action && (() => {});
  return inSheet || !sheet.isOpen() ? action : undefined;
}

addEventListener("keydown", (event) => {
  const { target, key } = event;
  if (target.matches("input:not([type=range], [type=checkbox])")) {
    if (!event.isComposing && ["Enter", "Escape"].includes(key)) target.blur();
    if (!key.startsWith("Page")) return;
    target.blur();
  } else if (key in ARROWS && target.matches("select, input")) {
    return; // a control that was reached with Tab keeps its own keys
  }
  const action = !event.altKey && actionFor(event);
  if (!action) return;
  event.preventDefault();
  action();
});
addEventListener("keyup", ({ key }) => key in ARROWS && endGesture());
addEventListener("blur", endGesture);

// After the mouse has used a control, the keys belong to the scan again.
addEventListener("click", ({ target, detail }) => detail && target.closest("button, summary, [type=checkbox], [type=range], label") &&
  document.activeElement.matches("button, summary, [type=checkbox], [type=range]") && document.activeElement.blur());
addEventListener("change", ({ target }) => target.matches("select") && target.blur());
// A typed value is saved before a click can select another box.
document.querySelector("main").addEventListener("pointerdown", () => (document.activeElement.blur(), getSelection().removeAllRanges()), true);

for (const [id, action] of Object.entries(buttons)) {
  // The second half of a double click would act on whatever has taken the first one's place.
  byId(id).onclick = ({ detail }) => (detail > 1 && "once" in byId(id).dataset) || action();
}
byId("done").onchange = ({ target }) => edit("set_done", { done: target.checked });
byId("score").oninput = () => (update({}), reloadFolder());
const help = [...Object.entries(keys).map(([key, [what]]) => [key, what]), ...Object.entries(otherKeys)];
byId("keys").append(...help.flatMap(([key, what]) => [element("dt", {}, key), element("dd", {}, what)]));

await start();
byId("class").value ||= state.folder.classes[0]?.label ?? "";
