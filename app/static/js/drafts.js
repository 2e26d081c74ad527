// What is typed into a form[data-draft] is kept in this browser until it is sent or the form is reset.
import { all, edited, on, onRender } from "./dom.js";

const PREFIX = "dibs-draft:";
const keyOf = (form) => `${PREFIX}${document.body.dataset.owner}:${form.dataset.draft}`;
const restored = new WeakMap();
const UNSAVED = "[type=password], [type=file], [type=checkbox]:not([data-drafted]), [type=radio]";

on("input", "form[data-draft]", (form) => {
  const typed = [...form.elements].filter((field) => field.name && edited(field) && !field.matches(UNSAVED));
  // An edit is kept with the text it started from, so that a later change by someone else is still noticed,
  // and with its form's key, in case it is sent and the answer is lost.
  const bases = [...typed.map((field) => `was.${field.name}`), "form_key"].map((name) => form.elements.namedItem(name)).filter(Boolean);
  const draft = Object.fromEntries([...typed, ...bases].map((field) => [field.name, field.value]));
  if (typed.length) localStorage.setItem(keyOf(form), JSON.stringify(draft));
  else localStorage.removeItem(keyOf(form));
});

on("reset", "form[data-draft]", (form) => localStorage.removeItem(keyOf(form)));

// The server asks for this too, but browsers heed it only over HTTPS and on localhost.
on("submit", "form[action='/sign-out']", () => {
  for (const key of Object.keys(localStorage)) if (key.startsWith(PREFIX)) localStorage.removeItem(key);
});

onRender(() => {
  for (const form of all("form[data-draft]")) {
    if (restored.get(form) === keyOf(form)) continue;
    restored.set(form, keyOf(form));
    for (const [name, value] of Object.entries(JSON.parse(localStorage.getItem(keyOf(form))) ?? {})) {
      const field = form.elements.namedItem(name);
      if (!field) continue;
      if (field.type === "checkbox") field.checked = true;
      else field.value = value;
      field.closest?.("details:not(.menu)")?.setAttribute("open", "");
    }
  }
});
