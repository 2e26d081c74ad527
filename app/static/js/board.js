// Moving cards, by dragging, keys or the Move menu, and loading long columns as they scroll.
import { all, on, onRender, visible } from "./dom.js";
import { focusItem, isTyping } from "./keys.js";
import { hold, refresh, visit } from "./page.js";
import { post } from "./forms/sending.js";

const FEW = 8;
const cardsIn = (list) => all(".card", list);

/** The cards that it lies between. The server places it by whichever is still there. */
function neighbours(card) {
  const [above, below] = [card.previousElementSibling, card.nextElementSibling];
  const firstUnshown = card.parentNode.querySelector("[data-next]")?.dataset.next ?? "";
  return { afterId: above?.matches(".card") ? above.id : "", beforeId: below?.matches(".card") ? below.id : firstUnshown };
}

/** The card is already where the person put it. It goes back if the server refuses, or they think again. */
async function save(card, from, wasBefore, placed = true) {
  const body = new URLSearchParams({ columnId: card.parentNode.dataset.column, ...(placed ? neighbours(card) : {}) });
  const focused = card.contains(document.activeElement);
  if (!(await post(`/tasks/${card.id}/move`, body))) {
    from.insertBefore(card, wasBefore?.parentNode === from ? wasBefore : null);
    refresh();
  }
  if (focused && document.activeElement === document.body) focusItem(document.getElementById(card.id));
}

// Moves by key are saved once the keys rest, so a card that passes over a column is never in it.
const REST_MS = 600;
let unsaved;

function saveMove() {
  if (!unsaved) return;
  const { card, from, wasBefore, placed, timer, release } = unsaved;
  unsaved = undefined;
  clearTimeout(timer);
  if (card.parentNode !== from || card.nextElementSibling !== wasBefore) save(card, from, wasBefore, placed);
  release();
}

function move(card, list, before, placed = true) {
  if (!list || before === card) return;
  if (unsaved?.card !== card) saveMove();
  unsaved ??= { card, from: card.parentNode, wasBefore: card.nextElementSibling, release: hold() };
  clearTimeout(unsaved.timer);
  Object.assign(unsaved, { placed, timer: setTimeout(saveMove, REST_MS) });
  list.insertBefore(card, before ?? list.querySelector(".cards-note"));
  focusItem(card);
}

document.addEventListener("pointerdown", saveMove, true);
document.addEventListener("keydown", (event) => event.shiftKey || saveMove(), true);

function shift(card, how) {
  const siblings = cardsIn(card.parentNode);
  const at = siblings.indexOf(card);
  if (how !== "down" && at > 0) move(card, card.parentNode, siblings[how === "top" ? 0 : at - 1]);
  if (how === "down" && siblings[at + 1]) move(card, card.parentNode, siblings[at + 2]);
}

function moveTo(card, list) {
  if (!list || list === card.parentNode) return;
  if (unsaved?.card === card && list === unsaved.from) return move(card, list, unsaved.wasBefore);
  // In Todo it takes its turn in the queue. Elsewhere it goes on top, where it can be seen.
  if (list.dataset.kind === "todo") move(card, list, null, false);
  else move(card, list, list.querySelector(".card"));
}

function makeSortable(list) {
  let release, wasBefore;
  Sortable.create(list, {
    group: "cards",
    draggable: ".card",
    filter: "button, .button",
    preventOnFilter: false,
    ghostClass: "ghost",
    dragClass: "lifted",
    animation: matchMedia("(prefers-reduced-motion)").matches ? 0 : 130,
    forceFallback: true,
    fallbackOnBody: true,
    fallbackTolerance: 4,
    delay: 220,
    delayOnTouchOnly: true,
    scrollSensitivity: 60,
    onChoose({ item }) {
      wasBefore = item.nextElementSibling;
      release = hold();
    },
    // The drag's end event follows in the same tick, and puts off refreshes itself.
    onUnchoose: () => queueMicrotask(release),
    onEnd({ item, from, to }) {
      if (from !== to || item.nextElementSibling !== wasBefore) save(item, from, wasBefore);
    },
  });
}

const moreInView = new IntersectionObserver((entries) => {
  const link = entries.find((entry) => entry.isIntersecting)?.target;
  if (link) visit(link.href);
});

const columnInView = new IntersectionObserver(
  (entries) => {
    const column = entries.find((entry) => entry.isIntersecting)?.target;
    if (column) for (const tab of all(".column-tabs a")) tab.ariaCurrent = tab.hash === `#${column.id}` ? "true" : null;
  },
  { rootMargin: "0px -50%" },
);

onRender(() => {
  for (const list of all(".sortable .cards")) if (!Sortable.get(list)) makeSortable(list);
  for (const [observer, selector] of [[moreInView, "[data-more]"], [columnInView, ".column"]]) {
    observer.disconnect();
    for (const target of all(selector)) observer.observe(target);
  }
});

// A card that has just arrived in a column glows for a moment, so that the eye finds it.
const placesNow = () => new Map(all(".card").map((card) => [card.id, card.parentNode.id]));
let places = placesNow();
onRender(() => {
  const before = places;
  places = placesNow();
  const arrived = [...places].filter(([id, list]) => before.get(id) !== list);
  // A title has just been typed into this column, so its card is brought into view.
  const adding = document.activeElement.closest(".column-add")?.parentNode;
  const added = arrived.map(([id]) => document.getElementById(id)).findLast((card) => !before.has(card.id) && adding?.contains(card));
  added?.scrollIntoView({ block: "nearest", inline: "nearest" });
  if (arrived.length > FEW || matchMedia("(prefers-reduced-motion)").matches) return;
  for (const [id] of arrived) {
    const glow = [{ boxShadow: "0 0 0 2px var(--accent-fill)", translate: "0 -6px", offset: 0 }, { translate: "0 0", offset: 0.15 }];
    document.getElementById(id).animate(glow, { duration: 1400, easing: "ease-out" });
  }
});

on("click", ".column-tabs a", (tab, event) => {
  event.preventDefault();
  document.getElementById(tab.hash.slice(1)).scrollIntoView({ inline: "start", block: "nearest" });
});

// A phone has room for one column, and an empty one says nothing of the board.
if (visible(document.querySelector(".column-tabs"))) document.querySelector(".column:has(.card)")?.scrollIntoView({ inline: "start", block: "nearest" });

let chosen;
on("click", ".card-move", (button) => {
  chosen = button.closest(".card").id;
  document.getElementById("move-card").showModal();
});

on("click", "#move-card .menu-item", (choice) => {
  choice.closest("dialog").close();
  const card = document.getElementById(chosen);
  if (!card) return;
  if (choice.dataset.moveBy) shift(card, choice.dataset.moveBy);
  else moveTo(card, document.getElementById(`cards-${choice.dataset.moveTo}`));
  saveMove();
});

const WAYS = { h: "left", j: "down", k: "up", l: "right", arrowleft: "left", arrowdown: "down", arrowup: "up", arrowright: "right" };

document.addEventListener("keydown", (event) => {
  const card = document.activeElement.closest(".card");
  const way = WAYS[event.key?.toLowerCase()];
  if (!card || !way || event.defaultPrevented || event.metaKey || event.ctrlKey || event.altKey || isTyping(event)) return;
  event.preventDefault();
  const lists = all(".cards");
  const [column, row] = [lists.indexOf(card.parentNode), cardsIn(card.parentNode).indexOf(card)];
  const beyond = { left: lists.slice(0, column).reverse(), right: lists.slice(column + 1) }[way];
  if (event.shiftKey && card.closest(".sortable")) return beyond ? moveTo(card, beyond[0]) : shift(card, way);
  if (!beyond) return focusItem(cardsIn(card.parentNode)[row + (way === "down" ? 1 : -1)]);
  const beside = beyond.map(cardsIn).find((cards) => cards.length) ?? [];
  focusItem(beside[row] ?? beside.at(-1));
});
