// Sends forms without leaving the page. A refusal leaves everything typed where it is.
import { all, element, on } from "./dom.js";
import { catchUp, hold, parse, render, visit } from "./page.js";
import { request } from "./server.js";
import { toast } from "./toasts.js";

const UNSENT = "Dibs could not be reached, so this may not have been saved. Check your connection and try again.";
const sending = new WeakSet();
let previous = Promise.resolve();

function complain(form, text, fieldName) {
  const field = fieldName && form?.elements.namedItem(fieldName);
  if (field instanceof Element && field.checkVisibility()) {
    field.setAttribute("aria-invalid", "true");
    field.focus();
  }
  // A toast would be behind the dialog's backdrop.
  if (!form?.closest("dialog")) return toast(text, "error");
  form.prepend(element("p", { className: "error refusal", role: "alert" }, text));
  form.firstChild.scrollIntoView({ block: "nearest" });
}

function finish(form) {
  form.dispatchEvent(new CustomEvent("dibs:sent", { bubbles: true }));
  form.reset();
  form.closest("dialog")?.close();
  form.closest("details.menu, details[data-editor]")?.removeAttribute("open");
}

async function show(response, form, override) {
  if (response.headers.get("Content-Type")?.includes("json")) {
    const refusal = await response.json();
    if (refusal.overrideQuestion) return confirm(refusal.overrideQuestion) && override(refusal.overrideValue);
    const event = new CustomEvent("dibs:refused", { bubbles: true, cancelable: true, detail: refusal });
    if ((form ?? document).dispatchEvent(event)) {
      complain(form, [refusal.message, refusal.hint].filter(Boolean).join(" "), refusal.field);
    }
    return false;
  }
  const elsewhere = response.headers.get("X-Dibs-Location");
  if (elsewhere) {
    // Being sent to sign in, or to choose a workspace, means that nothing was saved: the draft must stay.
    const accepted = !/^\/(sign-in|workspaces)\b/.test(elsewhere);
    if (form && accepted) finish(form);
    // What this page shows may be gone now, so it is not refreshed on the way out.
    addEventListener("pageshow", hold(), { once: true });
    location.assign(elsewhere);
    return accepted;
  }
  const fresh = parse(await response.text());
  if (!fresh.getElementById("app") || response.status >= 500) {
    complain(form, response.ok ? "You have been signed out. Reload the page to sign in." : UNSENT);
    return false;
  }
  if (form && response.ok) finish(form);
  if (response.redirected) {
    history.replaceState(null, "", response.url);
    catchUp(fresh);
  } else {
    render(fresh);
  }
  return response.ok;
}

async function send(url, body, form) {
  const headers = {
    "X-Dibs-Page": location.pathname + location.search,
    "X-CSRFToken": document.querySelector("[name=csrf_token]")?.value ?? "",
  };
  const response = await request(url, { method: "POST", body, headers }).catch(() => null);
  const override = (value) => {
    const confirmed = new URLSearchParams(body);
    confirmed.set("override", value);
    return send(url, confirmed, form);
  };
  if (response) return show(response, form, override);
  complain(form, UNSENT);
  return false;
}

/** Posts `body`, and shows the page that comes back or the refusal. Resolves to whether it was accepted. */
export function post(url, body, form) {
  const release = hold();
  // One at a time, so that quick changes arrive in the order they were made.
  const sent = previous.then(() => send(url, body, form)).finally(release);
  previous = sent.catch(() => {});
  return sent;
}

/** Gives the form a new key for whatever it sends next, unless this fails: then a resend must be known as one. */
export async function keyed(form, sent) {
  const key = form.elements.namedItem("form_key");
  const used = key.value;
  key.value = crypto.getRandomValues(new BigUint64Array(1))[0].toString(16);
  const accepted = await sent;
  if (!accepted) key.value = used;
  return accepted;
}

on("submit", "form", async (form, event) => {
  const question = event.submitter?.dataset.confirm ?? form.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
  if (event.defaultPrevented || !form.matches("[data-async], [data-draft]")) return;
  event.preventDefault();
  const fields = new FormData(form, event.submitter);
  const url = event.submitter?.getAttribute("formaction") ?? form.getAttribute("action") ?? location.pathname;
  if (form.getAttribute("method") !== "post") {
    const query = new URLSearchParams([...fields].filter(([, value]) => value)).toString();
    return visit(query ? `${url}?${query}` : url);
  }
  // Buttons elsewhere on the page may share one form, and each of those is an action of its own.
  const source = event.submitter?.hasAttribute("form") ? event.submitter : form;
  if (sending.has(source)) return;
  for (const old of [...all(".refusal", form), ...all(".toast.error")]) old.remove();
  for (const field of all("[aria-invalid]", form)) field.removeAttribute("aria-invalid");
  sending.add(source);
  form.ariaBusy = "true";
  const body = form.enctype === "multipart/form-data" ? fields : new URLSearchParams(fields);
  const accepted = await keyed(form, post(url, body, form)).finally(() => {
    sending.delete(source);
    form.ariaBusy = null;
  });
  // A menu that saves by itself must not go on showing a choice that was not saved.
  if (!accepted && "autosubmit" in form.dataset) form.reset();
});

on("change", "form[data-autosubmit]", (form) => form.requestSubmit());

let typing;
on("input", "form[data-autosubmit] [type=search]", (field) => {
  clearTimeout(typing);
  typing = setTimeout(() => field.form.requestSubmit(), 150);
});

on("keydown", "form textarea", (field, event) => {
  if (event.key === "Enter" && (event.metaKey || event.ctrlKey)) field.form.requestSubmit();
});
