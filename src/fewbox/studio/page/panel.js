// Shows the state in the controls. They decide nothing.

import { byId, counted, element, fill } from "./dom.js";
import { everywhere } from "./sheet.js";
import { on, selected, state } from "./state.js";

const HINTS = {
  none: "Type a class, then click an object to box it. Drag to turn, right-drag to slide, scroll to zoom.",
  label: "Drag a white handle to resize, the yellow one to turn, or the middle to move. The arrow keys nudge.",
  detection: "Is this right? Accept it (Y), reject it (N), or correct it by dragging or renaming.",
  negative: "Rejected: the next Teach learns that this is not one.",
};

const set = (id, properties) => Object.assign(byId(id), properties);
const write = (id, text, alarm) => {
  if (byId(id).textContent !== text) byId(id).textContent = text;
  byId(id).classList.toggle("alarm", Boolean(alarm));
};

function showClasses({ classes }) {
  fill(byId("classes"), classes, ({ label, count, color }, at) => {
    const title = at < 9 ? `${label} (key ${at + 1})` : label;
    const button = element("button", { title, onclick: () => set("class", { value: label }) }, `${count} ${label}`);
    button.style.color = color;
    return button;
  });
}

function showJob({ text, job, share_done: share, failed, warnings }, { classes }) {
  set("teach", { hidden: job === "teach", disabled: !classes.length });
  set("cancel", { hidden: !job });
  set("progress", { hidden: !job, value: share ?? 0 });
  write("job", text, failed);
  fill(byId("warnings"), warnings, (warning) => element("li", {}, warning));
}

function showReview({ scans, unsearched, hasModel }, { job }) {
  const unfinished = scans.filter((scan) => !scan.done && !scan.fault);
  const inFolder = unfinished.reduce((sum, scan) => sum + scan.waiting, 0);
  const waiting = everywhere() ? inFolder : state.boxes.filter((box) => box.kind === "detection").length;
  const least = byId("score").valueAsNumber.toFixed(2);
  const rest = unsearched && hasModel ? `; ${counted(unsearched, "scan")} not searched yet` : "";
  write("least", least);
  write("waiting", `${counted(waiting, "detection")} to review${rest}.`);
  write("accept-all", `Accept all from ${least} up`);
  set("search-all", { hidden: !unsearched || Boolean(job) });
  set("review", { disabled: !inFolder });
  for (const id of ["open-sheet", "accept-all"]) set(id, { disabled: !waiting });
}

let preferredMode = "";

function show() {
  const [{ folder, job, scan, message }, box] = [state, selected()];
  showClasses(folder);
  showJob(job, folder);
  showReview(folder, job);
  write("message", message?.text ?? HINTS[box?.kind ?? "none"], message?.alarm);
  write("command", folder.hasModel ? folder.command : "");
  set("undo", { disabled: !state.canUndo });
  set("redo", { disabled: !state.canRedo });
  set("done", { checked: state.done, disabled: !scan });
  set("next", { disabled: !scan });
  set("selection", { hidden: !box });
  set("verdicts", { hidden: box?.kind !== "detection" });
  set("export-model", { disabled: !folder.hasModel });
  if (byId("format").length === 1) byId("format").append(...folder.formats.map((format) => new Option(format)));
  if (scan) fill(byId("mode"), scan.colorModes, (mode) => new Option(mode, mode, false, mode === preferredMode));
}

byId("mode").addEventListener("change", () => (preferredMode = byId("mode").value));
byId("scope").addEventListener("change", show);
on("change", show);
