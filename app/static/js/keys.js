// A shortcut presses the control that carries its data-key, so it can do nothing that a click cannot.
import { all, element, on, visible } from "./dom.js";
import { toast } from "./toasts.js";

const CHORD_MS = 1200;
let chord = { key: "", at: 0 };

export const nameOf = (control) =>
  control.dataset.command || control.ariaLabel || control.textContent.replace(control.querySelector("kbd")?.textContent ?? "", "").trim();

export const keycaps = (keys) => keys.split(" ").map((key) => element("kbd", {}, key));

/** The controls on offer: those of the focused item, then the page's own. A closed menu's count too. */
export function controls(selector) {
  const item = document.activeElement.closest("[data-item]") ?? all("[data-item]").find(visible);
  const offered = all(selector).filter((control) => !control.disabled && visible(control.closest("details.menu") ?? control));
  return [...offered.filter((control) => item?.contains(control)), ...offered.filter((control) => !control.closest("[data-item]"))];
}

export function press(control) {
  if (control.matches("select, textarea, input:not([type=checkbox], [type=radio])")) control.focus();
  else control.click();
  if (control.matches("details.menu[open] > summary")) control.parentNode.querySelector(".menu-item")?.focus();
}

export function focusItem(item) {
  if (!item) return;
  const target = item.querySelector("[data-item-link]") ?? item;
  if (target.tabIndex < 0) target.tabIndex = -1;
  target.focus({ preventScroll: true });
  item.scrollIntoView({ block: "nearest", inline: "nearest" });
}

function step(by) {
  const items = all("[data-item]").filter(visible);
  const at = items.indexOf(document.activeElement.closest("[data-item]"));
  focusItem(items[at < 0 ? 0 : at + by]);
}

export const isTyping = (event) =>
  event.target.matches("textarea, select, input:not([type=checkbox], [type=radio])") || Boolean(document.querySelector("dialog[open]"));

// When an update takes away the field that someone is typing in, the rest of their sentence must not run as shortcuts.
let fieldWasLost = false;
document.addEventListener("dibs:field-lost", () => (fieldWasLost = true));
document.addEventListener("pointerdown", () => (fieldWasLost = false));
document.addEventListener(
  "keydown",
  (event) => {
    if (event.key === "Escape" || event.key === "Tab" || isTyping(event)) fieldWasLost = false;
    if (!fieldWasLost || event.metaKey || event.ctrlKey || event.altKey || (event.key.length > 1 && event.key !== "Enter")) return;
    event.preventDefault();
    toast("The field that you were typing in has gone. Press Esc to use shortcuts again.", "error");
  },
  true,
);

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape" && event.target.matches("input, textarea, select") && !event.target.closest("dialog")) event.target.blur();
  if (event.defaultPrevented || event.metaKey || event.ctrlKey || event.altKey || isTyping(event)) return;
  const keys = chord.key && event.timeStamp - chord.at < CHORD_MS ? `${chord.key} ${event.key}` : event.key;
  chord = { key: keys === "g" ? keys : "", at: event.timeStamp };
  // A held key must not settle one item after another.
  const control = !event.repeat && controls("[data-key]").find((candidate) => candidate.dataset.key === keys);
  if (control) press(control);
  else if (keys === "j" || keys === "k") step(keys === "j" ? 1 : -1);
  else return;
  event.preventDefault();
});

on("click", "[commandfor=shortcuts][command=show-modal]", () => {
  const listed = new Map([["Command palette", /Mac|iP/.test(navigator.platform) ? "⌘ K" : "Ctrl K"]]);
  if (document.querySelector("[data-item]")) listed.set("Next, previous", "j k");
  for (const hint of all("[data-key-hint]")) listed.set(hint.textContent, hint.dataset.keyHint);
  for (const control of controls("[data-key]")) listed.set(nameOf(control), control.dataset.key);
  const rows = [...listed].map(([name, keys]) => element("div", {}, element("dt", {}, name), element("dd", {}, ...keycaps(keys))));
  document.querySelector("dl.shortcuts").replaceChildren(...rows);
});
