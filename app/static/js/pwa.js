// Registers the service worker, and keeps the icon's badge and the offline copy of the Inbox current.
import { all, onRender } from "./dom.js";

const COPY_FRESH_MS = 60_000;

// Only Safari on an iPhone or iPad has both of these.
const onIos = "standalone" in navigator && navigator.maxTouchPoints > 0;
document.documentElement.classList.toggle("ios-browser", onIos && !navigator.standalone);

const registering = navigator.serviceWorker?.register("/sw.js").catch(() => {});
/** Resolves to the active worker's registration, or to nothing where there can be none. */
export const registration = Promise.resolve(registering).then((registered) => registered && navigator.serviceWorker.ready);

async function keepUp() {
  const count = Number(document.querySelector("[data-inbox-count]")?.textContent ?? 0);
  navigator.setAppBadge?.(count).catch(() => {});

  const worker = (await registration)?.active;
  const seen = [document.body.dataset.owner, count, ...all("[data-shelf=waiting] .queue-row").map((row) => row.id)].join();
  const kept = JSON.parse(sessionStorage.getItem("dibs-copy"));
  if (!worker || (kept?.seen === seen && Date.now() - kept.at < COPY_FRESH_MS)) return;
  sessionStorage.setItem("dibs-copy", JSON.stringify({ seen, at: Date.now() }));
  worker.postMessage("copy");
}

onRender(keepUp);
document.addEventListener("dibs:change", keepUp);
if (location.hash === "#new-task") document.getElementById("new-task")?.showModal();
