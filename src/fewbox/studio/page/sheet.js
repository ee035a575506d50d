// The detections that wait, best first, as close-ups to accept or reject many at once.

import { byId, element } from "./dom.js";
import { captionOf, drawCloseUp } from "./drawing.js";
import { oneAtATime, request } from "./server.js";
import { complain, edit, on, openScan, select, state } from "./state.js";

const CARD = [110, 110]; // pixels of each close-up

const sheet = byId("sheet");
const chosen = new Set(); // keys
let cards = new Map(); // figures, by key
let [waiting, anchor] = [0, null];

export const isOpen = () => !sheet.hidden;
export const everywhere = () => byId("scope").selectedIndex === 0;

function figureFor(card, key) {
  const cloud = Uint8Array.from(atob(card.points), (letter) => letter.charCodeAt(0)).buffer;
  const views = ["top", "side"].map((name) => {
    const canvas = element("canvas");
    drawCloseUp(canvas, CARD, name, cloud, { ...card, kind: "label" }, card.color);
    return canvas;
  });
  const onclick = ({ shiftKey }) => {
    const keys = [...cards.keys()];
    const ends = [keys.indexOf(shiftKey && cards.has(anchor) ? anchor : key), keys.indexOf(key)];
    const verb = chosen.has(key) && !shiftKey ? "delete" : "add";
    keys.slice(Math.min(...ends), Math.max(...ends) + 1).forEach((one) => chosen[verb](one));
    anchor = key;
    showChoice();
  };
  const ondblclick = () => (close(), openScan(() => card.scan, card.id));
  const title = "Click selects, Shift-click selects up to here, double-click shows it in its scan";
  return element("figure", { onclick, ondblclick, title }, ...views, element("figcaption", {}, `${captionOf(card)} · ${card.scan}`));
}

function showChoice() {
  for (const key of chosen) if (!cards.has(key)) chosen.delete(key);
  for (const [key, figure] of cards) figure.ariaSelected = chosen.has(key);
  byId("accept-chosen").disabled = byId("reject-chosen").disabled = !chosen.size;
  byId("sheet-count").textContent = waiting ? `${chosen.size} selected of the best ${cards.size}; ${waiting} in all` : "Nothing to review at this score";
}

const load = oneAtATime(async () => {
  const answer = isOpen() && (await request("sheet", state.name, { mode: byId("mode").value, everywhere: everywhere() }).catch(complain));
  if (!answer) return;
  const keyed = answer.cards.map((card) => [JSON.stringify([card.scan, card.id]), card]);
  const same = String(keyed.map(([key]) => key)) === String([...cards.keys()]);
  cards = new Map(keyed.map(([key, card]) => [key, cards.get(key) ?? figureFor(card, key)]));
  waiting = answer.waiting;
  if (!same) byId("cards").replaceChildren(...cards.values());
  showChoice();
});

export function open() {
  cards = new Map();
  byId("cards").replaceChildren();
  showChoice();
  byId("sheet-count").textContent = "Drawing the close-ups…";
  sheet.hidden = false;
  select(null);
  load();
}

export const close = () => (sheet.hidden = true);

/** Or none, if all are selected. */
export function chooseAll() {
  const verb = chosen.size === cards.size ? "delete" : "add";
  cards.forEach((_, key) => chosen[verb](key));
  showChoice();
}

export async function decide(accept) {
  const keys = [...chosen];
  chosen.clear();
  if (keys.length && !(await edit("decide_many", { cards: keys.map((key) => JSON.parse(key)), accept }))) {
    keys.forEach((key) => chosen.add(key));
  }
  showChoice();
}

byId("scope").addEventListener("change", load);
on("folder", load);
on("open", () => state.scan && load());
