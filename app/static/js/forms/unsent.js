// Text that was typed for an Inbox item which has since been settled, or has left the list.
import { all, element, onRender } from "../dom.js";
import { draftNames, readDraft, removeDraft } from "./drafts.js";
import { inWorkspace } from "../server.js";

function notice(name, text) {
  const made = element("div", { id: `left-${name}`, className: "notice tone-warn", role: "status" });
  const discard = () => {
    removeDraft(name);
    made.remove();
  };
  const choices = element(
    "div",
    { className: "cluster" },
    element("a", { className: "button small", href: inWorkspace(`/inbox/${name.slice("item-".length)}`) }, "Open the item"),
    element("button", { className: "button small quiet", type: "button", onclick: discard }, "Discard"),
  );
  const news = "An item that you were writing on is no longer waiting.";
  made.append(element("div", { className: "stack tight" }, news, element("p", { className: "truncate" }, `“${text}”`), choices));
  return made;
}

onRender(() => {
  // Its reply was lost, but the item shows that it was saved.
  for (const form of all(".item-unsent")) {
    const text = form.elements.text.value.trim();
    // A tapped option comes before the text that went with it.
    if (text && `\n\n${form.dataset.saved}`.endsWith(`\n\n${text}`)) form.reset();
  }
  const place = document.getElementById("left-drafts");
  const left = draftNames().filter((name) => name.startsWith("item-") && !document.getElementById(name) && readDraft(name).text?.trim());
  place?.replaceChildren(...left.map((name) => document.getElementById(`left-${name}`) ?? notice(name, readDraft(name).text)));
});
