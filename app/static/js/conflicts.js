// When someone else has changed a field being edited, shows their text beside it. Saving again then replaces it.
import { all, element, on } from "./dom.js";
import { refresh } from "./page.js";

on("dibs:refused", "form[data-editor]", (form, event) => {
  if (!event.detail.theirs) return;
  if ("autosubmit" in form.dataset) return refresh(); // Nothing was typed: the menu goes on to show their choice.
  event.preventDefault();
  for (const { name, label, text, was } of event.detail.theirs) {
    const advice = `Someone else changed the ${label} to this, so nothing was saved. Bring in what you want of it, then save again.`;
    const notice = element("div", { className: "notice tone-warn refusal", role: "alert" });
    notice.append(element("div", { className: "stack tight" }, advice, element("pre", {}, text || "(empty)")));
    form.querySelector(`[name="${name}"]`).closest("form > *").before(notice);
    form.elements.namedItem(`was.${name}`).value = was;
  }
  form.querySelector(".refusal").scrollIntoView({ block: "nearest" });
});

on("reset", "form[data-editor]", (form) => all(".refusal", form).forEach((notice) => notice.remove()));
