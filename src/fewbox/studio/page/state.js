// What the page shows, and the one queue through which its edits reach the server.

import { oneAtATime, request } from "./server.js";

const POLL_PAUSE = 500; // milliseconds

export const state = {
  folder: { scans: [], classes: [], formats: [], unsearched: 0 },
  job: { text: "", warnings: [] },
  name: null, // of the scan
  scan: null, // null while it opens, or if it is damaged
  boxes: [],
  done: false,
  selectedId: null,
  draft: null, // the selected box as a drag or a key has changed it, until the server has answered
  message: null,
  canUndo: false,
  canRedo: false,
};
export const selected = () => state.draft ?? state.boxes.find((box) => box.id === state.selectedId);

// "change" follows any change of state, "open" that of the scan, "zoom" asks to see the selected box, and
// "folder" follows a change to any label or detection.
const events = new EventTarget();
export const on = (name, listener) => events.addEventListener(name, () => listener());
const emit = (name) => events.dispatchEvent(new Event(name));

export function update(changes) {
  Object.assign(state, changes);
  emit("change");
}
export const select = (id) => update({ selectedId: id, draft: null, message: null });
export const complain = (error) => update({ message: { text: error.message, alarm: true } });

let queue = Promise.resolve();
let queued = 0;
const successors = new Map(); // an edit changes a box's id, while later edits of it may be waiting

function enqueue(task) {
  queued++;
  document.body.ariaBusy = "true";
  queue = queue.then(task).catch(complain).then(() => {
    if (--queued) return;
    successors.clear();
    document.body.ariaBusy = "false";
  });
  return queue;
}

/** Resolves to whether it was done. `draft` is shown meanwhile. */
export async function edit(name, args = {}, draft = null) {
  const [scan, frame] = [state.name, state.scan?.frame];
  let done = false;
  update({ message: { text: "Working…" }, ...(draft && { draft }) });
  await enqueue(async () => {
    const id = successors.get(args.id) ?? args.id;
    const dropDraft = () => state.draft === draft && (state.draft = null);
    const answer = await request(name, scan, { ...args, id }, frame).catch((error) => {
      dropDraft();
      throw new Error(`Not saved. ${error.message}`);
    });
    dropDraft();
    done = true;
    if (id && answer.select && !answer.goTo) follow(id, answer);
    await show(scan, answer);
  });
  poll();
  return done;
}

function follow(id, answer) {
  for (const [first, last] of successors) if (last === id) successors.set(first, answer.select);
  successors.set(id, answer.select);
  if (state.selectedId !== id) delete answer.select; // the user has moved on
}

async function show(scan, { goTo = scan, select = state.selectedId, say, zoom, ...rest }) {
  if (goTo !== scan) await load(goTo);
  const { canUndo, canRedo } = rest;
  update({ ...(scan === state.name ? rest : { canUndo, canRedo }), selectedId: select, message: say ? { text: say } : null });
  if (zoom && selected()) emit("zoom");
}

async function load(name) {
  update({ name, scan: null, boxes: [], done: false, selectedId: null, draft: null, message: { text: `Opening ${name}…` } });
  history.replaceState(null, "", `#${encodeURIComponent(name.toWellFormed())}`); // where a reload resumes
  emit("open");
  update({ ...(await request("open", name)), message: null });
  emit("open");
}

/** `choose` runs in its turn, and gives the name of the scan, if any. */
export const openScan = (choose, id = null) =>
  enqueue(async () => {
    const name = choose();
    if (name && (name !== state.name || !state.scan)) await load(name);
    if (!id) return;
    select(id);
    if (selected()) emit("zoom");
  }).then(poll);

let [version, outdated] = [null, false];

export const poll = oneAtATime(async () => {
  const known = outdated ? null : version;
  outdated = false;
  const answer = await request("status", state.name, { version: known }).catch(() => null);
  if (!answer) return;
  const news = answer.folder || JSON.stringify(answer.job) !== JSON.stringify(state.job);
  version = answer.version;
  if (news) update({ job: answer.job, folder: answer.folder ?? state.folder });
  if (!answer.folder) return;
  await enqueue(async () => {
    if (!state.scan) return;
    const { frame, ...news } = await request("refresh", state.name);
    if (frame === state.scan.frame) update(news);
    else await load(state.name); // its file has been replaced
  });
  emit("folder");
});

export function reloadFolder() {
  outdated = true;
  return poll();
}

export async function start() {
  await poll();
  const names = state.folder.scans.map((scan) => scan.name);
  const last = names.find((name) => `#${encodeURIComponent(name.toWellFormed())}` === location.hash);
  openScan(() => last ?? state.folder.scans.find((scan) => !scan.done && !scan.fault)?.name ?? names[0]);
  setInterval(poll, POLL_PAUSE);
}

addEventListener("beforeunload", (event) => queued && state.message?.text === "Working…" && event.preventDefault());
