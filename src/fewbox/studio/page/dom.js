// Users' text only ever becomes `textContent` or `title`, never markup.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** Rebuilds the children only if `items` differ from the last, so that none goes from under a click. */
export function fill(parent, items, make) {
  const key = JSON.stringify(items);
  if (parent.filledWith === key) return;
  parent.filledWith = key;
  parent.replaceChildren(...items.map(make));
}

export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
