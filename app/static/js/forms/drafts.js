// What is typed into a form[data-draft] is kept in this browser until it is saved or the form is reset.
import { all, edited, isTextField, on, onRender } from "../dom.js";
import { pressesOf, unsavedText } from "./presses.js";

const PREFIX = "dibs-draft:";
const NOT_KEPT = "[type=password], [type=file], [type=checkbox]:not([data-drafted]), [type=radio]";
const keyOf = (name) => `${PREFIX}${document.body.dataset.owner}:${name}`;
const restored = new WeakMap();

export const readDraft = (name) => JSON.parse(localStorage.getItem(keyOf(name))) ?? {};
export const removeDraft = (name) => localStorage.removeItem(keyOf(name));
export const dropDraft = (form) => removeDraft(form.dataset.draft);
export const draftNames = () => Object.keys(localStorage).filter((key) => key.startsWith(keyOf(""))).map((key) => key.slice(keyOf("").length));

export function keepDraft(form) {
  if (!form.dataset.draft) return;
  const textOf = (field) => (isTextField(field) ? unsavedText(field) : field.value);
  const typed = [...form.elements].filter((field) => field.name && !field.matches(NOT_KEPT) && (edited(field) || textOf(field) !== field.value));
  if (!typed.length) return dropDraft(form);
  // An edit is kept with the text it started from, so that a later change by someone else is still noticed.
  const bases = typed.map((field) => form.elements.namedItem(`was.${field.name}`)).filter(Boolean);
  const draft = Object.fromEntries([...typed, ...bases].map((field) => [field.name, textOf(field)]));
  // It may be sent and the reply lost. With its key, sending it again adds nothing.
  draft.form_key = pressesOf(form).find((press) => press.outcome !== "saved")?.key ?? form.elements.form_key?.value;
  draft.conflicts = all(".conflict", form).map((notice) => JSON.parse(notice.dataset.theirs));
  localStorage.setItem(keyOf(form.dataset.draft), JSON.stringify(draft));
}

on("input", "form[data-draft]", keepDraft);
on("reset", "form[data-draft]", dropDraft);

// The server asks for this too, but browsers heed it only over HTTPS and on localhost.
on("submit", "form[action='/sign-out']", () => {
  for (const key of Object.keys(localStorage)) if (key.startsWith(PREFIX)) localStorage.removeItem(key);
});

onRender(() => {
  for (const form of all("form[data-draft]")) {
    if (restored.get(form) === form.dataset.draft) continue;
    restored.set(form, form.dataset.draft);
    for (const [name, value] of Object.entries(readDraft(form.dataset.draft))) {
      const field = form.elements.namedItem(name);
      if (!field) continue;
      if (field.type === "checkbox") field.checked = true;
      else field.value = value;
      field.closest?.("details:not(.menu)")?.setAttribute("open", "");
    }
  }
});
