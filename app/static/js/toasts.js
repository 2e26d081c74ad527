import { all, element, on } from "./dom.js";

const container = document.getElementById("toasts");

const OFFER_MS = 15_000;

function expire(shown) {
  const reading = shown.matches(".offer") ? OFFER_MS : 3000 + 50 * shown.textContent.length;
  setTimeout(() => shown.remove(), shown.classList.contains("error") ? 2 * reading : reading);
}

/** Only the latest offer stays, so that Undo always means the last change. */
export function show(shown) {
  for (const old of all(".toast", container)) {
    if (old.textContent === shown.textContent || (old.matches(".offer") && shown.matches(".offer"))) old.remove();
  }
  container.append(shown);
  expire(shown);
}

export const toast = (text, kind = "success") => show(element("p", { className: `toast ${kind}`, textContent: text }));

all(".toast", container).forEach(expire);
// A form that has left the page cannot be sent, so a toast outlasts the press of its button.
on("click", ".toast", (shown) => setTimeout(() => shown.remove()));
