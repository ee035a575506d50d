// The selected box's name and numbers. Each is saved once, on Enter or on leaving it.

import { byId } from "./dom.js";
import { complain, edit, on, selected, state } from "./state.js";

const NUMBERS = ["x", "y", "z", "length", "width", "height", "turn"];
const DECIMAL = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;

function showFields() {
  const box = selected();
  if (!box) return;
  const values = [...box.scanCenter, ...box.size].map((value) => +value.toFixed(3));
  const texts = [...values, +((box.yaw * 180) / Math.PI).toFixed(1), box.label];
  [...NUMBERS, "name"].map(byId).forEach((field, at) => {
    if (field.dataset.typed || field.value === String(texts[at])) return;
    field.value = texts[at];
    if (field === document.activeElement) field.select(); // as Tab left it
  });
}

function saveNumber(index, text, id) {
  const tidy = text.trim().replace("−", "-").replace(",", ".");
  const isSize = index >= 3 && index < 6;
  if (!DECIMAL.test(tidy) || (isSize && !(tidy > 0))) {
    return complain(new Error(`Not saved. “${text}” is not a number${isSize ? " above 0" : ""}.`));
  }
  return edit("set_number", { id, index, value: index === 6 ? (tidy * Math.PI) / 180 : Number(tidy) });
}

[...NUMBERS, "name"].map(byId).forEach((field, index) => {
  field.oninput = () => (field.dataset.typed = "yes");
  field.onblur = () => {
    const [{ typed }, { value }, id] = [field.dataset, field, state.selectedId];
    delete field.dataset.typed;
    if (typed && id) field.id === "name" ? edit("rename", { id, label: value }) : saveNumber(index, value, id);
    showFields();
  };
  field.addEventListener("keydown", ({ key }) => key === "Escape" && delete field.dataset.typed);
});

on("change", showFields);
