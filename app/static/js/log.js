// Keeps a live log up to date. A log makes no events, so the page's own stream says nothing of it.
import { parse, refresh } from "./page.js";
import { request } from "./server.js";

const POLL_MS = 350;
const AFTER_FAILURE_MS = 2000;

const callbacks = {
  beforeNodeMorphed: (old, fresh) => !old.isEqualNode(fresh),
  beforeAttributeUpdated: (name) => name !== "open",
};

const lastDelivered = (log) => [...log.querySelectorAll(".log-delivered")].at(-1)?.id;

async function update(log) {
  const response = await request(`${log.dataset.log}&size=${log.dataset.size ?? ""}`, { redirect: "manual" });
  if (!response.ok) return false;
  if (response.status === 204) return true;
  if (log.id === "log-awaited") return refresh().then(() => true);
  const fresh = parse(await response.text()).getElementById(log.id);
  if (!fresh || !log.isConnected) return true;
  const wasDelivered = lastDelivered(fresh) && lastDelivered(fresh) !== lastDelivered(log);
  Idiomorph.morph(log, fresh, { callbacks });
  // The comments show what was delivered, and the run its final cost.
  if (wasDelivered || !("following" in log.dataset)) refresh();
  return true;
}

async function follow() {
  const log = !document.hidden && document.querySelector("[data-log][data-following]");
  const isWell = !log || (await update(log).catch(() => false));
  setTimeout(follow, isWell ? POLL_MS : AFTER_FAILURE_MS);
}

follow();
