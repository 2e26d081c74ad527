// Keeps relative times and lease bars moving. The words match app/http/pages/times.py.
import { all, on } from "./dom.js";

const UNITS = [[365 * 86400, "y"], [30 * 86400, "mo"], [86400, "d"], [3600, "h"], [60, "min"], [1, "s"]];
const exact = new Intl.DateTimeFormat(undefined, { dateStyle: "full", timeStyle: "medium" });
let skew = 0;

/** Times are measured against the server's clock, since the device's may be wrong. */
export const setClock = (now) => (skew = Date.parse(now) - Date.now());

function span(seconds) {
  const [size, unit] = UNITS.find(([size]) => seconds >= size) ?? UNITS.at(-1);
  return `${Math.floor(seconds / size)} ${unit}`;
}

const WORDS = {
  ago: (ahead) => (Math.abs(ahead) < 10 ? "just now" : ahead < 0 ? `${span(-ahead)} ago` : `in ${span(ahead)}`),
  left: (ahead) => (ahead > 0 ? `${span(ahead)} left` : "time is up"),
};

const secondsTo = (moment) => (Date.parse(moment) - Date.now() - skew) / 1000;

function tick() {
  if (document.hidden) return;
  for (const time of all("time[data-as]")) {
    const words = WORDS[time.dataset.as](secondsTo(time.dateTime));
    if (time.textContent !== words) time.textContent = words;
  }
  for (const bar of all("progress[data-until]")) bar.value = Math.max(0, secondsTo(bar.dataset.until));
}

setInterval(tick, 1000);
on("pointerover", "time[data-as]", (time) => (time.title = exact.format(new Date(time.dateTime))));
