// Outside the Inbox, a button[data-verdict] takes no tap for a moment after an update has added or moved one.
import { all, GUARD_MS } from "../dom.js";

let before, guardTimer;

function placeOf(button) {
  const { x, y } = button.getBoundingClientRect();
  return [button.dataset.verdict, Math.round(x), Math.round(y)].join();
}

const places = () => all("[data-verdict]").map(placeOf);

document.addEventListener("dibs:morphing", () => (before = new Set(places())));
document.addEventListener("dibs:morphed", () => {
  if (places().every((place) => before.has(place))) return;
  document.body.classList.add("verdict-moved");
  clearTimeout(guardTimer);
  guardTimer = setTimeout(() => document.body.classList.remove("verdict-moved"), GUARD_MS);
});
