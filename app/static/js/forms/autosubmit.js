// Sends a form[data-autosubmit] when it changes. While keys are coming it waits, since "co" on the way to "codex" is no choice.
import { on } from "../dom.js";

const SEARCH_PAUSE_MS = 150;
const CHOICE_PAUSE_MS = 700;
let waiting, timer, keyedSelect;

function sendWaiting() {
  clearTimeout(timer);
  const form = waiting;
  waiting = null;
  form?.requestSubmit();
}

function sendAfter(form, pause) {
  if (waiting !== form) sendWaiting();
  waiting = form;
  clearTimeout(timer);
  timer = setTimeout(sendWaiting, pause);
}

on("input", "form[data-autosubmit] [type=search]", (field) => sendAfter(field.form, SEARCH_PAUSE_MS));

on("keydown", "form[data-autosubmit] select", (select) => {
  keyedSelect = select;
  if (waiting) sendAfter(waiting, CHOICE_PAUSE_MS);
});
document.addEventListener("pointerdown", () => (keyedSelect = null));

on("change", "form[data-autosubmit]", (form, { target }) => (target === keyedSelect ? sendAfter(form, CHOICE_PAUSE_MS) : form.requestSubmit()));
on("focusout", "form[data-autosubmit] select", sendWaiting);
