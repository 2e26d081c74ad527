// Says why a form was not saved. A page may say it its own way, by cancelling the `dibs:refused` event.
import { all, element, isTextField, visible } from "../dom.js";
import { toast } from "../toasts.js";

/** Returns false, as in "not saved". */
export function showError(form, refusal) {
  const event = new CustomEvent("dibs:refused", { bubbles: true, cancelable: true, detail: refusal });
  if (!(form?.isConnected ? form : document).dispatchEvent(event)) return false;
  const text = [refusal.message, refusal.hint].filter(Boolean).join(" ");
  const field = refusal.field && form?.elements.namedItem(refusal.field);
  if (field instanceof Element && visible(field)) {
    field.setAttribute("aria-invalid", "true");
    // The reply may come late, when the person is already typing elsewhere.
    const focused = document.activeElement;
    if (focused === document.body || (form.contains(focused) && !isTextField(focused))) field.focus();
  }
  // A toast would be behind a dialog's backdrop.
  if (form?.closest("dialog[open], .bare")) {
    form.prepend(element("p", { className: "error refusal", role: "alert" }, text));
    form.firstChild.scrollIntoView({ block: "nearest" });
  } else {
    toast(text, "error");
  }
  return false;
}

export function clearErrors(form) {
  for (const old of [...all(".refusal", form), ...all(".toast.error")]) old.remove();
  for (const field of all("[aria-invalid]", form)) field.removeAttribute("aria-invalid");
}
