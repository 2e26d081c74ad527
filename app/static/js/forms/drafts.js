// What is typed into a form[data-draft] is kept in this browser until it is saved or the form is reset.
// Any other editor has a draft only while it shows a conflict.
import { all, edited, isTextField, on, onRender } from "../dom.js";
import { pathParts } from "../server.js";
import { pressesOf, unsavedText } from "./presses.js";

const PREFIX = "dibs-draft:";
const FORMS = "form[data-draft], form[data-editor]";
const BOXES = "[type=checkbox], [type=radio]";
const keyOf = (name) => `${PREFIX}${document.body.dataset.owner}:${name}`;
const restored = new WeakMap();

export const draftName = (form) => form.dataset.draft ?? `editor:${pathParts(form.getAttribute("action")).join("/")}#${form.getAttribute("id")}`;
export const readDraft = (name) => JSON.parse(localStorage.getItem(keyOf(name))) ?? {};
export const removeDraft = (name) => localStorage.removeItem(keyOf(name));
export const dropDraft = (form) => removeDraft(draftName(form));
export const draftNames = () => Object.keys(localStorage).filter((key) => key.startsWith(keyOf(""))).map((key) => key.slice(keyOf("").length));

/** A tick such as "Ready for an agent" must not come back by itself, but one that edits a stored value does. */
function isKept(field) {
  if (!field.matches(BOXES)) return !field.matches("[type=password], [type=file]");
  return "drafted" in field.dataset || Boolean(field.form.elements.namedItem(`was.${field.name}`));
}

export function keepDraft(form) {
  if (!form.matches(FORMS)) return;
  if (!form.dataset.draft && !form.querySelector(".conflict")) return dropDraft(form);
  const textOf = (field) => (isTextField(field) ? unsavedText(field) : field.value);
  const typed = [...form.elements].filter((field) => field.name && isKept(field) && (edited(field) || textOf(field) !== field.value));
  if (!typed.length) return dropDraft(form);
  // An edit is kept with the text it started from, so that a later change by someone else is still noticed.
  const bases = typed.map((field) => form.elements.namedItem(`was.${field.name}`)).filter(Boolean);
  const draft = Object.fromEntries([...typed, ...bases].map((field) => [field.name, field.matches(BOXES) ? new FormData(form).getAll(field.name) : textOf(field)]));
  // It may be sent and the reply lost. With its key, sending it again adds nothing.
  draft.form_key = pressesOf(form).find((press) => press.outcome !== "saved")?.key ?? form.elements.form_key?.value;
  draft.conflicts = all(".conflict", form).map((notice) => JSON.parse(notice.dataset.theirs));
  localStorage.setItem(keyOf(draftName(form)), JSON.stringify(draft));
}

on("input", FORMS, keepDraft);
on("reset", FORMS, dropDraft);

// The server asks for this too, but browsers heed it only over HTTPS and on localhost.
on("submit", "form[action='/sign-out']", () => {
  for (const key of Object.keys(localStorage)) if (key.startsWith(PREFIX)) localStorage.removeItem(key);
});

onRender(() => {
  for (const form of all(FORMS)) {
    if (restored.get(form) === draftName(form)) continue;
    restored.set(form, draftName(form));
    const draft = readDraft(draftName(form));
    for (const field of [...form.elements].filter(({ name }) => Object.hasOwn(draft, name))) {
      if (field.matches(BOXES)) field.checked = draft[field.name].includes(field.value);
      else field.value = draft[field.name];
      field.closest("details:not(.menu)")?.setAttribute("open", "");
    }
  }
});
