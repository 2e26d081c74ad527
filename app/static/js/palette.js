// The command palette: this page's controls by name, and tasks by search.
import { element, on } from "./dom.js";
import { controls, keycaps, nameOf, press } from "./keys.js";
import { inWorkspace, request } from "./server.js";

const palette = document.getElementById("palette");
const input = palette?.querySelector("input");
const list = palette?.querySelector("[role=listbox]");
let commands = [];
let entries = [];
let chosen = 0;
let searching;

function choose(index) {
  chosen = (index + entries.length) % entries.length || 0;
  [...list.children].forEach((row, at) => (row.ariaSelected = String(at === chosen)));
  input.setAttribute("aria-activedescendant", `palette-${chosen}`);
  list.children[chosen]?.scrollIntoView({ block: "nearest" });
}

function run(entry) {
  palette.close();
  if (entry.control) press(entry.control);
  else location.assign(inWorkspace(entry.url));
}

function show(tasks = []) {
  const before = entries[chosen];
  const query = input.value.trim();
  const words = query.toLowerCase().split(/\s+/);
  const everything = { name: `Search for “${query}”`, url: `/search?${new URLSearchParams({ q: query })}` };
  const named = commands.filter(({ name }) => words.every((word) => name.toLowerCase().includes(word)));
  entries = [...named, ...tasks, ...(query ? [everything] : [])];
  list.replaceChildren(
    ...entries.map((entry, at) =>
      element(
        "div",
        { id: `palette-${at}`, className: "menu-item", role: "option", onclick: () => run(entry) },
        entry.id ? element("span", { className: "task-id" }, entry.id) : "",
        element("span", { className: "grow truncate" }, entry.name),
        ...(entry.control?.dataset.key ? keycaps(entry.control.dataset.key) : []),
      ),
    ),
  );
  // Tasks arrive late, and must not move a choice that was made with the arrows.
  choose(tasks.length ? Math.max(entries.indexOf(before), 0) : 0);
}

/** Enter runs the first match, so whatever saves a change comes after all that only opens or leads somewhere. */
function rank(control) {
  if (control.type === "submit" && control.form?.getAttribute("method") === "post") return 2;
  return control.closest("main") ? 0 : 1;
}

function open() {
  const byName = new Map(controls("[data-key], [data-command]").map((control) => [nameOf(control), control]));
  commands = [...byName].map(([name, control]) => ({ name, control })).sort((a, b) => rank(a.control) - rank(b.control));
  input.value = "";
  palette.showModal();
  show();
}

on("input", "#palette input", async () => {
  show();
  searching?.abort();
  if (!input.value.trim()) return;
  searching = new AbortController();
  const found = await request(`/search/suggest?${new URLSearchParams({ q: input.value })}`, { signal: searching.signal })
    .then((response) => response.json())
    .catch(() => null);
  if (found?.results) show(found.results.map(({ id, title, url, state }) => ({ id: state && id, name: title, url })));
});

on("keydown", "#palette input", (_, event) => {
  if (event.isComposing) return;
  if (event.key === "ArrowDown") choose(chosen + 1);
  else if (event.key === "ArrowUp") choose(chosen - 1);
  else if (event.key === "Enter" && entries[chosen]) run(entries[chosen]);
  else return;
  event.preventDefault();
});

on("click", "[data-palette]", open);

document.addEventListener("keydown", (event) => {
  if (!palette || event.key !== "k" || !(event.metaKey || event.ctrlKey)) return;
  event.preventDefault();
  if (palette.open) palette.close();
  else open();
});
