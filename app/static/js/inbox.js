// Shows one item at a time, and keeps it under the person's thumb until they move on.
import { all, on, onRender } from "./dom.js";
import { hold, refresh } from "./page.js";
import { inWorkspace, pathParts } from "./server.js";
import { toast } from "./toasts.js";

// Longer than a double tap, whose second half would otherwise settle the next item unseen.
const ARRIVING_MS = 400;

const shownItem = () => document.querySelector("#inbox > .item:not([hidden])");
const isQueue = () => document.querySelector("#inbox[data-shelf=waiting]");
let shown = shownItem()?.id;

function show(id) {
  const wanted = document.getElementById(`item-${id}`);
  if (!wanted) return false;
  for (const item of all("#inbox > .item")) item.hidden = item !== wanted;
  for (const row of all(".queue-row")) row.ariaCurrent = row.dataset.show === id ? "true" : null;
  return true;
}

function arrive() {
  const item = shownItem();
  if (item?.id === shown) return;
  shown = item?.id;
  if (!item || document.activeElement.matches("input, textarea, dialog *")) return;
  scrollTo(0, 0);
  item.focus({ preventScroll: true });
}

on("click", "a[data-show]", (link, event) => {
  if (event.metaKey || event.ctrlKey || event.shiftKey || !isQueue() || !show(link.dataset.show)) return;
  event.preventDefault();
  hold()(); // Discards a refresh that is on its way with the other item in front.
  history.replaceState(null, "", link.href);
  arrive();
});

// A refresh asks for the item in view, so one that was settled elsewhere says so instead of being swapped.
document.addEventListener("dibs:refresh", ({ detail: url }) => {
  const asked = pathParts(url.pathname)[1];
  if (asked && !document.getElementById(`item-${asked}`)) return; // It is newer than the offline copy.
  if (isQueue() && shownItem()) url.pathname = inWorkspace(`/inbox/${shownItem().dataset.item}`);
});

on("dibs:sent", ".item form", () => {
  history.replaceState(null, "", inWorkspace("/inbox"));
  document.activeElement.blur();
  document.body.classList.add("arriving");
  setTimeout(() => document.body.classList.remove("arriving"), ARRIVING_MS);
});

on("dibs:refused", ".item form", (_, event) => {
  if (event.detail.code !== "already_resolved") return;
  event.preventDefault();
  toast(`${event.detail.by} settled this first, so yours was not sent.`, "error");
  refresh();
});

// A key never gives a verdict that is off the screen: the first press scrolls to it, and to the step above it.
on("click", ".item-main button", (button, event) => {
  if (event.detail || button.getBoundingClientRect().top < innerHeight) return;
  event.preventDefault();
  button.closest(".item-verdicts").scrollIntoView({ block: "end" });
});

// The copy that is kept for offline use answers for every item's address.
if (show(pathParts(location.pathname)[1])) shown = shownItem().id;
onRender(arrive);
