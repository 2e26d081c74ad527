// Text that was typed for an Inbox item which has since been settled, or has left the list.
import { all, element, onRender } from "../dom.js";
import { draftNames, readDraft, removeDraft } from "./drafts.js";
import { inWorkspace } from "../server.js";

/** A note or an answer, or else the first comment on a line of its diff: see diff/comments.js. */
const typedOn = (item) => readDraft(`item-${item}`).text?.trim() || readDraft(`lines-${item}`)[0]?.text;

function notice(item) {
  const made = element("div", { id: `left-${item}`, className: "notice tone-warn", role: "status" });
  const discard = () => {
    for (const kind of ["item", "lines"]) removeDraft(`${kind}-${item}`);
    made.remove();
  };
  const choices = element(
    "div",
    { className: "cluster" },
    element("a", { className: "button small", href: inWorkspace(`/inbox/${item}`) }, "Open the item"),
    element("button", { className: "button small quiet", type: "button", onclick: discard }, "Discard"),
  );
  const news = "An item that you were writing on is no longer waiting.";
  made.append(element("div", { className: "stack tight" }, news, element("p", { className: "truncate" }, `“${typedOn(item)}”`), choices));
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
  const items = new Set(draftNames().map((name) => /^(?:item|lines)-(.+)/.exec(name)?.[1]));
  const left = [...items].filter((item) => item && !document.getElementById(`item-${item}`) && typedOn(item));
  place?.replaceChildren(...left.map((item) => document.getElementById(`left-${item}`) ?? notice(item)));
});
