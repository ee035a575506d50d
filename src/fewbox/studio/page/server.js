// Requests to the studio. Their addresses are relative, and so carry its token.

import { byId } from "./dom.js";

const tab = crypto.randomUUID();
const LOST = "The studio's server does not answer, so nothing more is saved. " +
  "If it has stopped, run fewbox studio again and open the address that it prints.";

/** Gives JSON or an ArrayBuffer. An error's message is for the user. `frame` is that of any coordinates. */
export async function request(name, scan, args = {}, frame = null) {
  const body = JSON.stringify({ tab, scan, frame, minScore: byId("score").valueAsNumber, arguments: args });
  const response = await fetch(name, { method: "POST", body }).catch(() => null);
  const lost = !response || response.status === 403; // as from a studio that has started since
  Object.assign(byId("lost"), { hidden: !lost, textContent: lost ? LOST : "" });
  if (lost) throw new Error("The server does not answer.");
  if (!response.ok) throw new Error(await response.text());
  return response.headers.get("Content-Type") === "application/json" ? response.json() : response.arrayBuffer();
}

/** Wraps an async function so that calls during a run make one more run after it, not one each. */
export function oneAtATime(run) {
  let [running, again] = [false, false];
  return async () => {
    again = true;
    if (running) return;
    running = true;
    try {
      while (again) {
        again = false;
        await run();
      }
    } finally {
      running = false;
    }
  };
}
