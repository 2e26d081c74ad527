// Outside the Inbox, a button[data-verdict] takes no tap for a moment after an update has added or moved one.
import { all } from "../dom.js";

const LOOK_MS = 600;
let before, looking;

function placeOf(button) {
  const { x, y } = button.getBoundingClientRect();
  return [button.dataset.verdict, Math.round(x), Math.round(y)].join();
}

const places = () => all("[data-verdict]").map(placeOf);

document.addEventListener("dibs:morphing", () => (before = new Set(places())));
document.addEventListener("dibs:morphed", () => {
  if (places().every((place) => before.has(place))) return;
  document.body.classList.add("verdict-moved");
  clearTimeout(looking);
  looking = setTimeout(() => document.body.classList.remove("verdict-moved"), LOOK_MS);
});
