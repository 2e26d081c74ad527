// Completes `@name` in a comment or a description, from the page's list of teammates.
import { all, element, on } from "./dom.js";

const FIELDS = "#comment-body, textarea[name=description]";
const TYPED = /(?:^|[\s(])@([^@\n]{0,40})$/;
const MOST = 6;
let field, start, chosen;

// A dialog has a list of its own, since the page behind it cannot be pressed.
const list = () => field.closest("dialog")?.querySelector(".mention-list") ?? document.getElementById("mention-list");
const plain = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

function matching(typed) {
  const names = all("#teammates option").map((option) => option.value);
  return names.filter((name) => ` ${plain(name)}`.includes(` ${plain(typed)}`)).slice(0, MOST);
}

function close() {
  if (!field) return;
  field.removeAttribute("aria-activedescendant");
  list().hidden = true;
  list().replaceChildren();
  field = null;
}

function choose(index) {
  const options = [...list().children];
  chosen = options.at(index % options.length);
  for (const option of options) option.ariaSelected = option === chosen;
  field.setAttribute("aria-activedescendant", chosen.id);
}

function offer(target) {
  const typed = TYPED.exec(target.value.slice(0, target.selectionStart))?.[1];
  const names = typed === undefined ? [] : matching(typed);
  if (!names.length) return close();
  [field, start] = [target, target.selectionStart - typed.length];
  const options = names.map((name, at) => element("div", { id: `mention-${at}`, className: "menu-item", role: "option" }, name));
  list().replaceChildren(...options);
  list().hidden = false;
  // Above the field where a phone's keyboard would cover the space below it.
  const { left, top, bottom } = target.getBoundingClientRect();
  const height = list().offsetHeight;
  const fitsBelow = bottom + height < visualViewport.offsetTop + visualViewport.height - 64;
  Object.assign(list().style, { left: `${left}px`, top: `${fitsBelow ? bottom + 4 : Math.max(top - height - 4, 4)}px` });
  field.setAttribute("aria-controls", list().id);
  choose(0);
}

function complete(name) {
  const target = field;
  target.setRangeText(`${name} `, start, target.selectionStart, "end");
  target.dispatchEvent(new Event("input", { bubbles: true })); // Drafts listen for it.
  close();
}

on("input", FIELDS, offer);
on("click", FIELDS, offer);
on("focusout", FIELDS, close);
// Pressing a name must not take the focus, which would close the list before the click.
on("mousedown", ".mention-list", (_, event) => event.preventDefault());
on("click", ".mention-list [role=option]", (option) => complete(option.textContent));
addEventListener("scroll", () => field && offer(field));
visualViewport.addEventListener("resize", () => field && offer(field));
document.addEventListener("dibs:render", () => field && offer(field));

document.addEventListener(
  "keydown",
  (event) => {
    if (event.target !== field || event.isComposing || event.metaKey || event.ctrlKey || event.shiftKey) return;
    const at = [...list().children].indexOf(chosen);
    if (event.key === "ArrowDown" || event.key === "ArrowUp") choose(at + (event.key === "ArrowDown" ? 1 : -1));
    else if (event.key === "Enter" || event.key === "Tab") complete(chosen.textContent);
    else if (event.key === "Escape") close();
    else return;
    event.preventDefault();
    event.stopPropagation();
  },
  true,
);
