// Hears that the workspace changed, by a stream or, where a tunnel holds streams back, by polling.
import { all } from "./dom.js";
import { refresh } from "./page.js";
import { inWorkspace, request } from "./server.js";
import { setClock } from "./times.js";

const GREETING_MS = 4000;
const POLL_MS = 2000;
const RETRY_STREAM_MS = 60_000;
// Heartbeats make no events, so signs of life are fetched on a timer.
const SIGNS_OF_LIFE_MS = 20_000;

const root = document.documentElement;
let cursor = document.getElementById("app")?.dataset.cursor;
let stream, timer;
let stops = 0;

const isLive = () => document.querySelector("main[data-live]");

function hear(news) {
  setClock(news.now);
  const wasOffline = "offline" in root.dataset;
  delete root.dataset.offline;
  for (const count of all("[data-inbox-count]")) count.textContent = news.inbox || "";
  if (String(news.cursor) === cursor && !wasOffline) return;
  cursor = String(news.cursor);
  document.dispatchEvent(new CustomEvent("dibs:change", { detail: news }));
  if (isLive()) refresh();
}

function stop() {
  stops += 1;
  stream?.close();
  clearTimeout(timer);
}

async function poll(until) {
  stop();
  root.dataset.link = "polling";
  try {
    const response = await request("/live/poll", { redirect: "manual" });
    if (response.type === "opaqueredirect" || [401, 404].includes(response.status)) return location.reload();
    hear(await response.json());
  } catch {
    root.dataset.offline = "";
  }
  stop();
  if (!document.hidden) timer = setTimeout(() => (Date.now() < until ? poll(until) : listen()), POLL_MS);
}

async function listen() {
  stop();
  // A browser allows six connections to an origin, so a hidden tab gives its stream up.
  if (document.hidden) return;
  const fallBack = () => poll(Date.now() + RETRY_STREAM_MS);
  timer = setTimeout(fallBack, GREETING_MS);
  const stopsBefore = stops;
  const address = await portKey.withPass(inWorkspace("/live")).catch(() => null);
  if (stops !== stopsBefore) return;
  if (!address) return fallBack();
  stream = new EventSource(address);
  stream.onerror = fallBack;
  stream.onmessage = (message) => {
    clearTimeout(timer);
    root.dataset.link = "stream";
    stream.onerror = () => poll(0);
    hear(JSON.parse(message.data));
  };
}

if (cursor !== undefined) {
  listen();
  addEventListener("online", listen);
  addEventListener("offline", () => poll(0));
  addEventListener("pagehide", stop);
  document.addEventListener("visibilitychange", () => {
    listen();
    if (!document.hidden && isLive()) refresh();
  });
  setInterval(() => !document.hidden && isLive() && refresh(), SIGNS_OF_LIFE_MS);
}
