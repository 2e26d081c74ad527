import { all, element, on } from "./dom.js";

const shelf = document.getElementById("toasts");

function expire(shown) {
  const reading = 3000 + 50 * shown.textContent.length;
  setTimeout(() => shown.remove(), shown.classList.contains("error") ? 2 * reading : reading);
}

export function toast(text, kind = "success") {
  const shown = element("p", { className: `toast ${kind}`, textContent: text });
  for (const same of all(".toast", shelf)) if (same.textContent === text) same.remove();
  shelf.append(shown);
  expire(shown);
}

all(".toast", shelf).forEach(expire);
on("click", ".toast", (shown) => shown.remove());
