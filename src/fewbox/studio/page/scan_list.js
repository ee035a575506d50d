// The folder's scans, with their counts and marks.

import { byId, counted, element } from "./dom.js";
import { on, openScan, state } from "./state.js";

const rows = new Map(); // by name. They are kept, since a folder may have thousands
let shown = {};

const noteOn = ({ labels, waiting, done, fault }) =>
  fault ? "⚠ damaged" : [done && "✓ done", labels && `${labels} labelled`, !done && waiting && `${waiting} to review`].filter(Boolean).join(" · ") || "no boxes";

/** The search also finds "done", "damaged", "to review" and "no boxes". */
const matches = (scan) => `${scan.name} ${noteOn(scan)}`.toLowerCase().includes(byId("search").value.trim().toLowerCase());

function rowFor(scan) {
  const { name, fault } = scan;
  if (!rows.has(name)) rows.set(name, element("li", { onclick: () => openScan(() => name) }, name, element("small")));
  const row = Object.assign(rows.get(name), { title: fault || name, hidden: !matches(scan), ariaCurrent: name === state.name });
  if (row.lastChild.textContent !== noteOn(scan)) Object.assign(row.lastChild, { textContent: noteOn(scan), className: fault ? "alarm" : "" });
  return row;
}

function show() {
  const [{ scans }, list] = [state.folder, byId("scans")];
  const wanted = scans.map(rowFor);
  if (wanted.length !== list.children.length || wanted.some((row, at) => row !== list.children[at])) list.replaceChildren(...wanted);
  const [done, damaged] = [scans.filter((scan) => scan.done).length, scans.filter((scan) => scan.fault).length];
  byId("totals").textContent = `${done} of ${counted(scans.length, "scan")} done${damaged ? `, ${damaged} damaged` : ""}`;
  if (shown.name !== state.name) rows.get(state.name)?.scrollIntoView({ block: "nearest" });
  shown = { name: state.name, scans };
}

/** To the next or previous scan that the list shows. */
export const step = (direction) =>
  openScan(() => {
    const scans = state.folder.scans.filter((scan) => matches(scan) || scan.name === state.name);
    return scans[scans.findIndex((scan) => scan.name === state.name) + direction]?.name;
  });

byId("search").oninput = show;
byId("search").addEventListener("keydown", ({ key }) => key === "Enter" && openScan(() => state.folder.scans.find(matches)?.name));
on("change", () => (shown.name !== state.name || shown.scans !== state.folder.scans) && show());
