// Owns every form from its press until it is saved, and then fires `dibs:sent` on it. These attributes change what it does:
//   data-draft="NAME"        Typed text survives a reload, until it is saved.
//   data-repeats             The form adds one thing after another, and is emptied at each press.
//   data-editor              Live updates leave it alone while it is in use. With `ui.was` and `edits`, it detects conflicts.
//   data-autosubmit          It is sent when it changes.
//   data-confirm="QUESTION"  It asks first, with the text up to the question mark as the heading. Also works on a button.
//   data-verdict="ID"        On a button: it takes no tap for 0.6 seconds after an update adds or moves it.
//   data-async               A GET form updates the page in place.
//   data-native              The browser sends it itself, as a redirect to another site needs.
//   data-shown-once          On any element: the page holds a secret, and is never refreshed.
import { all, isTextField, on, valueOf } from "../dom.js";
import { dropDraft, keepDraft } from "./drafts.js";
import { nameOf } from "../keys.js";
import { refresh, visit } from "../page.js";
import { pressesOf, unsavedText } from "./presses.js";
import { ask } from "./questions.js";
import { clearErrors } from "./refusals.js";
import { newKey, post } from "./sending.js";

const BOOKKEEPING = /^(csrf_token|form_key|port_key|was\..*)$/;

const contentsOf = (fields) => JSON.stringify([...fields].filter(([name]) => !BOOKKEEPING.test(name)).map(([name, value]) => [name, value.name ?? value]));
const fingerprints = (form) => all("[name^='was.']", form);

/** Empties a form that adds one thing after another, so that the next can be typed at once. */
function takeTexts(form) {
  const fields = "repeats" in form.dataset ? [...form.elements].filter(isTextField) : [];
  const texts = new Map(fields.map((field) => [field, field.value]));
  for (const field of fields) field.value = "";
  return texts;
}

/** Makes what an editor shows the value that it goes back to, since the fresh page may be held up by other saves. */
function keepShownValues(form) {
  for (const field of [...form.elements].filter(({ name }) => form.elements.namedItem(`was.${name}`))) {
    if (field.options) for (const option of field.options) option.defaultSelected = option.selected;
    else if (isTextField(field)) field.defaultValue = field.value;
    else field.defaultChecked = field.checked;
  }
}

function close(form) {
  keepShownValues(form);
  form.reset();
  form.closest("dialog")?.close();
  const details = !("repeats" in form.dataset) && form.closest("details.menu, details[data-editor]");
  if (!details) return;
  if (details.contains(document.activeElement)) details.querySelector("summary").focus({ preventScroll: true });
  details.removeAttribute("open");
}

/** Once every press has its reply, closes the form, unless it holds anything that is not saved. */
function closeIfSaved(form) {
  const presses = pressesOf(form);
  if (presses.some((press) => !press.outcome)) return keepDraft(form);
  const [last, failed] = [presses.at(-1), presses.find((press) => press.outcome === "failed")];
  if (failed) {
    for (const field of failed.texts.keys()) field.value = unsavedText(field);
    // If it did arrive, sending it again must be known for a resend.
    if (form.elements.form_key) form.elements.form_key.value = failed.key;
  }
  presses.length = 0;
  form.ariaBusy = null;
  if (last.outcome === "saved" && contentsOf(new FormData(form)) === last.left) return close(form);
  keepDraft(form);
  // A menu that saves by itself must not go on showing a choice that was refused.
  if (last.outcome === "failed" && "autosubmit" in form.dataset && !form.querySelector(".conflict")) {
    form.reset();
    refresh();
  }
}

async function save(form, url, fields, contents) {
  const body = form.enctype === "multipart/form-data" ? fields : new URLSearchParams(fields);
  const press = { contents, key: body.get("form_key"), texts: takeTexts(form), left: contentsOf(new FormData(form)) };
  pressesOf(form).push(press);
  if (form.elements.form_key) form.elements.form_key.value = newKey();
  form.ariaBusy = "true";

  function beforeSending() {
    for (const was of fingerprints(form)) body.set(was.name, was.value);
  }

  function onSaved({ leaving }) {
    press.outcome = "saved";
    // The next edit starts from this one, which must not be taken for someone else's.
    for (const was of fingerprints(form)) was.value = `=${valueOf(body, was.name.slice("was.".length))}`;
    form.dispatchEvent(new CustomEvent("dibs:sent", { bubbles: true }));
    if (!leaving) return closeIfSaved(form);
    // The form stays busy until the next page has loaded, so that a second press is still ignored.
    if (contentsOf(new FormData(form)) === press.left) dropDraft(form);
    addEventListener("pageshow", () => closeIfSaved(form), { once: true });
  }

  try {
    await post(url, body, { form, beforeSending, onSaved });
  } finally {
    if (!press.outcome) {
      press.outcome = "failed";
      closeIfSaved(form);
    }
  }
}

on("submit", "form", async (form, event) => {
  const method = form.getAttribute("method");
  if (event.defaultPrevented || "native" in form.dataset || (method !== "post" && !("async" in form.dataset))) return;
  event.preventDefault();
  const fields = new FormData(form, event.submitter);
  const url = event.submitter?.getAttribute("formaction") ?? form.getAttribute("action") ?? location.pathname;
  if (method !== "post") {
    const query = new URLSearchParams([...fields].filter(([, value]) => value)).toString();
    return visit(query ? `${url}?${query}` : url);
  }
  const contents = url + contentsOf(fields);
  if (pressesOf(form).at(-1)?.contents === contents) return;
  const question = event.submitter?.dataset.confirm ?? form.dataset.confirm;
  if (question && !(await ask(question, { yes: event.submitter ? nameOf(event.submitter) : undefined }))) return;
  clearErrors(form);
  save(form, new URL(url, location.href).href, fields, contents);
});

// The second half of a double click on a button would press, or take focus from, whatever the first half put there.
let pressedButton = false;
function ignoreSecondClick(event) {
  if (event.detail === 1) pressedButton = Boolean(event.target.closest?.("button, summary"));
  if (event.detail < 2 || !pressedButton) return;
  event.preventDefault();
  event.stopPropagation();
}
for (const type of ["mousedown", "click"]) document.addEventListener(type, ignoreSecondClick, true);

// A second Enter finds the text already taken, which is no fault to report.
document.addEventListener("invalid", (event) => event.target.form?.matches("[data-repeats][aria-busy]") && event.preventDefault(), true);

on("keydown", "form textarea", (field, event) => {
  if (event.key === "Enter" && (event.metaKey || event.ctrlKey)) field.form.requestSubmit();
});
