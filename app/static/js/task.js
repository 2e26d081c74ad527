// When someone else has changed the field being edited, shows their text beside it. Saving again then replaces it.
import { all, element, on } from "./dom.js";

on("dibs:refused", "form[data-draft][data-editor]", (form, event) => {
  if (!event.detail.theirs) return;
  event.preventDefault();
  for (const [name, label, text, fingerprint] of event.detail.theirs) {
    const advice = `Someone else changed the ${label.toLowerCase()} to this, so nothing was saved. Bring in what you want of it, then save again.`;
    const notice = element("div", { className: "notice tone-warn refusal", role: "alert" });
    notice.append(element("div", { className: "stack tight" }, advice, element("pre", {}, text || "(empty)")));
    form.elements.namedItem(name).closest(".field").before(notice);
    form.elements.namedItem(`was.${name}`).value = fingerprint;
  }
});

on("reset", "form[data-editor]", (form) => all(".refusal", form).forEach((notice) => notice.remove()));
