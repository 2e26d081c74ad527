// Each link with data-loads leads to the patch's own page. Here the part that it names is put in place instead.
import { all, on } from "../dom.js";
import { request } from "../server.js";

// What to take from the reply, and what it replaces.
const PARTS = {
  patch: ["body > *", (link) => link],
  view: [".diff", (link) => link.closest(".diff")],
  files: [".diff-files > *", (link) => link],
  lines: [".diff-lines > *", (link) => link],
};

async function fetchPart(link) {
  const url = new URL(link.href);
  url.searchParams.set("part", "1");
  const response = await request(url).catch(() => null);
  if (!response?.ok || response.redirected) return null;
  return new DOMParser().parseFromString(await response.text().catch(() => ""), "text/html");
}

async function load(link) {
  if (link.ariaBusy) return;
  link.ariaBusy = "true";
  link.classList.remove("failed");
  const reply = await fetchPart(link);
  link.ariaBusy = null;
  if (!reply?.querySelector(".diff")) return link.classList.add("failed");
  if (!link.isConnected) return;
  const [selector, replaced] = PARTS[link.dataset.loads];
  const opens = link.dataset.loads === "view" || (link.dataset.loads === "patch" && link.closest("[data-opens]"));
  if (!opens) reply.querySelector(".diff-file[open]")?.removeAttribute("open");
  const [body, hadFocus] = [link.closest(".patch-body"), link === document.activeElement];
  replaced(link).replaceWith(...all(selector, reply));
  if (hadFocus && link.dataset.loads === "view") body.querySelector(".tabs [aria-current]").focus();
  document.dispatchEvent(new CustomEvent("dibs:diff"));
}

const inView = new IntersectionObserver(
  (entries) => entries.filter((entry) => entry.isIntersecting).forEach((entry) => load(entry.target)),
  { rootMargin: "1000000px" }, // However far down the page it is.
);

/** An Inbox item that is not in front, or a closed file, loads nothing. */
export function loadWhenInView() {
  inView.disconnect();
  for (const link of all(":is(.patch-body, .diff-file[open] > .diff-lines) > [data-at-once]")) inView.observe(link);
}

on("click", "a[data-loads]", (link, event) => {
  if (event.metaKey || event.ctrlKey || event.shiftKey) return;
  event.preventDefault();
  load(link);
});
