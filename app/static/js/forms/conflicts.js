// When someone else has changed a field being edited, shows their text beside it until the person chooses between the two.
import { all, element, on } from "../dom.js";
import { draftName, keepDraft, readDraft } from "./drafts.js";
import { refresh } from "../page.js";

const fieldsNamed = (form, name) => all(`[name="${name}"]`, form);

function takeTheirs(form, { name, text }) {
  for (const field of fieldsNamed(form, name)) {
    if (field.matches("[type=checkbox], [type=radio]")) field.checked = text.split(", ").includes(field.value);
    else field.value = text;
  }
}

function showConflict(form, theirs) {
  const [field] = fieldsNamed(form, theirs.name);
  const shown = [...(field.options ?? [])].find((option) => option.value === theirs.text)?.text ?? theirs.text;
  const notice = element("div", { className: "notice tone-warn conflict", role: "alert" });
  notice.dataset.theirs = JSON.stringify(theirs);

  function choice(text, keepsMine) {
    const onclick = () => {
      if (!keepsMine) takeTheirs(form, theirs);
      form.elements.namedItem(`was.${theirs.name}`).value = theirs.was;
      notice.remove();
      field.focus();
      keepDraft(form);
      if (keepsMine && !form.querySelector(".conflict")) return form.requestSubmit();
      if ("autosubmit" in form.dataset) form.reset();
      refresh();
    };
    return element("button", { type: "button", className: "button small", onclick }, text);
  }

  const news = `Someone else changed the ${theirs.label} to this, so nothing was saved.`;
  const choices = element("div", { className: "cluster" }, choice("Replace it with mine", true), choice("Use theirs", false));
  notice.append(element("div", { className: "stack tight" }, news, element("pre", {}, shown || "(empty)"), choices));
  field.closest("form > *").before(notice);
  return notice;
}

const clearConflicts = (form) => all(".conflict", form).forEach((notice) => notice.remove());

on("dibs:refused", "form[data-editor]", (form, event) => {
  if (!event.detail.theirs) return;
  event.preventDefault();
  clearConflicts(form);
  const [first] = event.detail.theirs.map((theirs) => showConflict(form, theirs));
  form.closest("details[data-editor]")?.setAttribute("open", "");
  first.scrollIntoView({ block: "nearest" });
});

on("reset", "form[data-editor]", clearConflicts);
on("dibs:sent", "form[data-editor]", clearConflicts);

for (const form of all("form[data-editor]")) {
  const notices = (readDraft(draftName(form)).conflicts ?? []).map((theirs) => showConflict(form, theirs));
  if (notices.length) form.closest("dialog")?.showModal();
}
