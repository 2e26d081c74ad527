// A field's limit shows as the text nears it. Left to itself, the browser would cut a longer paste without a word.
import { all, element, on } from "../dom.js";

const NEAR = 0.9;
const notes = new WeakMap();

on("beforeinput", "[maxlength]", (field) => {
  field.dataset.limit = field.maxLength;
  field.removeAttribute("maxlength");
});

function showLimit(field, length) {
  const limit = Number(field.dataset.limit ?? field.maxLength);
  const text = `${length.toLocaleString()} of ${limit.toLocaleString()} characters`;
  field.setCustomValidity(length > limit ? `This is too long: ${text}.` : "");
  notes.get(field)?.remove();
  if (length < limit * NEAR) return;
  notes.set(field, element("p", { id: `limit-${field.id}`, className: `limit ${length > limit ? "error" : "hint"}` }, text));
  (field.closest(".field")?.lastChild ?? field.closest("form > *") ?? field).after(notes.get(field));
}

const LIMITED = "[data-limit], [maxlength]";
on("input", LIMITED, (field) => showLimit(field, [...field.value].length));
on("reset", "form", (form) => all(LIMITED, form).forEach((field) => showLimit(field, 0)));
