// Small behaviours of shared components: dialogs, menus, copy boxes and the theme switch.
import { all, on, visible } from "./dom.js";
import { refresh } from "./page.js";
import { toast } from "./toasts.js";

const DOUBLE_CLICK_MS = 500;

const firstField = (root) => all("textarea, select, input", root).find(visible);

// The same attributes work with no script in browsers that know them.
on("click", "button[commandfor]", (button, event) => {
  event.preventDefault();
  const dialog = document.getElementById(button.getAttribute("commandfor"));
  if (button.getAttribute("command") === "close") return dialog.close();
  dialog.showModal();
  // The second half of a double click lands on the backdrop, which would close it again.
  dialog.setAttribute("closedby", "closerequest");
  setTimeout(() => dialog.setAttribute("closedby", "any"), DOUBLE_CLICK_MS);
  // On a touch screen this would raise a keyboard over a form that has not been read yet.
  if (!matchMedia("(pointer: coarse)").matches) firstField(dialog)?.focus();
});

document.addEventListener("click", (event) => {
  for (const menu of all("details.menu[open]")) {
    if (!menu.contains(event.target) || event.target.closest("a.menu-item, .menu-item[type=button]")) menu.open = false;
  }
});

on("keydown", "details.menu[open], details[data-editor][open]", (details, event) => {
  if (event.key !== "Escape") return;
  details.open = false;
  details.querySelector("summary").focus();
});

// Safari gives a clicked button no focus, so Esc closes an open menu from anywhere.
document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") for (const menu of all("details.menu[open]")) menu.open = false;
});

on("keydown", "details.menu[open]", (menu, event) => {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step) return;
  event.preventDefault();
  const items = all(".menu-item", menu).filter(visible);
  const at = items.indexOf(document.activeElement);
  items.at(at < 0 ? Math.min(step, 0) : (at + step) % items.length)?.focus();
});

on("click", "details[data-editor] [type=reset]", (button) => (button.closest("details[data-editor]").open = false));

// An editor is left alone while it is open, so it catches up when it closes.
document.addEventListener("toggle", ({ target }) => target.matches("main[data-live] details[data-editor]:not([open])") && refresh(), true);

// Opened and focused at once, or the first letters of a fast typist would run as shortcuts.
on("click", "details[data-editor]:not([open]) > summary", (summary, event) => {
  event.preventDefault();
  summary.parentNode.open = true;
  firstField(summary.parentNode)?.focus();
});

on("click", "[data-copy]", async (button) => {
  const source = button.closest(".copy")?.querySelector("pre");
  try {
    await navigator.clipboard.writeText(button.dataset.copy || source.textContent);
    toast("Copied");
  } catch {
    // Pages served over plain HTTP have no clipboard.
    if (source) getSelection().selectAllChildren(source);
    toast("This browser would not copy it. Select the text and copy it yourself.", "error");
  }
});

on("click", "[data-theme-switch]", () => {
  const root = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  root.dataset.theme = (root.dataset.theme ?? system) === "dark" ? "light" : "dark";
  if (root.dataset.theme !== system) return localStorage.setItem("dibs-theme", root.dataset.theme);
  delete root.dataset.theme;
  localStorage.removeItem("dibs-theme");
});

// A strip of tabs that is too long for the screen shows its current one, whenever it is laid out afresh.
const strips = new ResizeObserver((entries) => {
  for (const { target: strip } of entries) {
    const [outer, tab] = [strip, strip.querySelector("[aria-current=page]")].map((node) => node?.getBoundingClientRect());
    if (tab) strip.scrollLeft += tab.x + tab.width / 2 - (outer.x + outer.width / 2);
  }
});
for (const strip of all(".settings > nav, .tabs")) strips.observe(strip);
