// A run's last line and its cost make no events, so this page fetches them on a timer of its own.
import { refresh } from "./page.js";

const WORKING_MS = 1500;
const IDLE_MS = 8000;

function tick() {
  if (!document.hidden) refresh();
  setTimeout(tick, document.querySelector(".at-work") ? WORKING_MS : IDLE_MS);
}

setTimeout(tick, WORKING_MS);
