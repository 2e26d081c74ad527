// Shows one item at a time, and keeps it in place until the person moves on.
import { all, GUARD_MS, isTextField, on, onRender } from "./dom.js";
import { hold, refresh } from "./page.js";
import { inWorkspace, pathParts } from "./server.js";
import { toast } from "./toasts.js";
import "./forms/unsent.js";

const shownItem = () => document.querySelector("#inbox > .item:not([hidden])");
const isQueue = () => document.querySelector("#inbox[data-inbox-tab=waiting]");
const isArriving = () => document.body.classList.contains("arriving");
let shown, guardTimer;
// Whether the person asked for the next item. One that comes by itself takes neither focus nor scroll.
let movingOn = false;

function show(id) {
  const wanted = document.getElementById(`item-${id}`);
  if (!wanted) return false;
  for (const item of all("#inbox > .item")) item.hidden = item !== wanted;
  for (const row of all(".queue-row")) row.ariaCurrent = row.dataset.show === id ? "true" : null;
  return true;
}

/** No verdict is taken until the item has been in view for a moment. */
function delayVerdicts() {
  document.body.classList.add("arriving");
  clearTimeout(guardTimer);
  guardTimer = setTimeout(() => document.body.classList.remove("arriving"), GUARD_MS);
}

function arrive() {
  const [item, asked] = [shownItem(), movingOn];
  movingOn = false;
  if (item?.id === shown) return;
  shown = item?.id;
  if (!item) return;
  delayVerdicts();
  if (!asked || isTextField(document.activeElement) || document.activeElement.closest("dialog")) return;
  scrollTo(0, 0);
  item.focus({ preventScroll: true });
}

// Keys that keep coming were meant for something else, so each one restarts the delay.
document.addEventListener("keydown", (event) => isArriving() && !isTextField(event.target) && delayVerdicts(), true);
document.addEventListener("visibilitychange", delayVerdicts);
document.addEventListener(
  "submit",
  (event) => {
    // Someone who is typing on the item, or has opened one of its menus, has seen it.
    const hasSeenIt = isTextField(document.activeElement) || event.submitter?.closest("details.menu[open]");
    if (isArriving() && event.target.closest(".item") && !hasSeenIt) event.preventDefault();
  },
  true,
);

on("click", "a[data-show]", (link, event) => {
  if (event.metaKey || event.ctrlKey || event.shiftKey || !isQueue() || !show(link.dataset.show)) return;
  event.preventDefault();
  hold()(); // Discards a refresh that is on its way with the other item in front.
  history.replaceState(null, "", link.href);
  movingOn = true;
  arrive();
});

// A refresh asks for the item in view, so one that was settled elsewhere says so instead of being swapped.
document.addEventListener("dibs:refresh", ({ detail: url }) => {
  const asked = pathParts(url.pathname)[1];
  if (asked && !document.getElementById(`item-${asked}`)) return; // It is newer than the offline copy.
  if (isQueue() && shownItem()) url.pathname = inWorkspace(`/inbox/${shownItem().dataset.item}`);
});

on("dibs:sent", ".item form", (form) => {
  const item = form.closest(".item");
  if (item.hidden) {
    // The person has already gone on to another item, which the reply must not take away.
    const next = shownItem()?.dataset.item;
    return document.addEventListener("dibs:morphed", () => show(next), { once: true });
  }
  history.replaceState(null, "", inWorkspace("/inbox") + (location.search === "?show=mine" ? location.search : ""));
  movingOn = true;
});

// Once its text is saved, the box loses focus, so that shortcuts work on the next item.
on("reset", ".item form", (form) => form.contains(document.activeElement) && document.activeElement.blur());

on("dibs:refused", ".item form", (form, event) => {
  if (event.detail.code !== "already_resolved") return;
  event.preventDefault();
  toast(`${event.detail.by} settled this first, so yours was not sent.`, "error");
  refresh();
});

// A key never gives a verdict that is off the screen: the first press scrolls to it, and to the step above it.
on("click", ".item-main button, .option", (button, event) => {
  if (event.detail || isArriving() || button.getBoundingClientRect().top < innerHeight) return;
  event.preventDefault();
  button.closest(".item-verdicts").scrollIntoView({ block: "end" });
});

// The copy that is kept for offline use is served at every item's address.
show(pathParts(location.pathname)[1]);
onRender(arrive);
