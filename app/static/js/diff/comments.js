// Comments on lines. They are kept in this browser, as they are typed, until they are sent with the item's note.
import { all, element, on } from "../dom.js";

const LONGEST = 4000;
const QUOTED = 300;

// Under the drafts' prefix, so that signing out removes them too.
const keyOf = (item) => `dibs-draft:${document.body.dataset.owner}:lines-${item}`;
const stored = (item) => JSON.parse(localStorage.getItem(keyOf(item))) ?? [];
const counted = (comments) => `${comments.length} comment${comments.length === 1 ? "" : "s"}`;
const itemOf = (node) => node.closest("[data-comments-for]").dataset.commentsFor;
const itemOfForm = (form) => form.querySelector("[data-comments-of]").dataset.commentsOf;
const button = (className, ...children) => element("button", { type: "button", className }, ...children);

// A removed line's number is the old file's, and the two views start from different old files.
const idOf = ({ path, line, removed, view }) => JSON.stringify([path, line, removed && view]);

function placeOf(line) {
  return {
    path: line.closest(".diff-file").dataset.path,
    line: Math.max(Number(line.dataset.line), 1),
    removed: line.matches(".removed"),
    view: line.closest(".diff").dataset.view,
    code: [...line.textContent.trim()].slice(0, QUOTED).join(""),
  };
}

/** Empty text removes the comment. */
function keep(item, place, text) {
  const comments = stored(item);
  const at = comments.findIndex((comment) => idOf(comment) === idOf(place));
  comments.splice(at < 0 ? comments.length : at, 1, ...(text.trim() ? [{ ...place, text }] : []));
  if (comments.length) localStorage.setItem(keyOf(item), JSON.stringify(comments));
  else localStorage.removeItem(keyOf(item));
}

function editorUnder(line) {
  if (line.nextElementSibling?.matches(".line-comment")) return line.nextElementSibling;
  const name = `Comment on ${line.matches(".removed") ? "removed " : ""}line ${line.dataset.line}`;
  const field = element("textarea", { rows: 1, dir: "auto", maxLength: LONGEST, ariaLabel: name, placeholder: "What should change here?" });
  const buttons = element("div", {}, button("button quiet small danger comment-remove", "Remove"), button("button primary small comment-done", "Done"));
  line.after(element("div", { className: "line-comment" }, field, buttons));
  return line.nextElementSibling;
}

function drawInFile(file, comments) {
  const texts = new Map(comments.map((comment) => [idOf(comment), comment.text]));
  const summary = file.querySelector("summary");
  summary.querySelector(".count")?.remove();
  if (comments.length) summary.querySelector(".diff-path").after(element("span", { className: "count", title: counted(comments) }, comments.length));
  for (const { line } of comments) {
    const found = all(`.line[data-line="${line}"]`, file).filter((each) => texts.has(idOf(placeOf(each))));
    // A very long line has several rows.
    for (const removed of [true, false]) {
      const rows = found.filter((each) => each.matches(".removed") === removed);
      if (rows.length && !rows.some((each) => each.nextElementSibling?.matches(".line-comment"))) editorUnder(rows[0]);
    }
  }
  for (const editor of all(".line-comment:not(:focus-within)", file)) {
    const text = texts.get(idOf(placeOf(editor.previousElementSibling)));
    if (text) editor.firstChild.value = text;
    else editor.remove();
  }
}

/** Redraws only on a change, since a button that is replaced during a press is not pressed. */
function fill(node, state, children) {
  if (node.dataset.drawn === state) return;
  node.dataset.drawn = state;
  node.replaceChildren(...children());
}

function listed(item, comment) {
  const remove = button("button quiet small square", "×");
  remove.ariaLabel = `Remove the comment on line ${comment.line} of ${comment.path}`;
  remove.onclick = () => {
    keep(item, comment, "");
    drawComments();
  };
  const place = element("span", { className: "hint mono" }, `${comment.path}:${comment.line}`);
  return element("li", {}, element("div", { className: "grow" }, place, element("p", { className: "lines", dir: "auto" }, comment.text)), remove);
}

export function drawComments() {
  for (const patch of all("[data-comments-for]")) {
    const comments = stored(patch.dataset.commentsFor);
    for (const file of all(".diff-file", patch)) drawInFile(file, comments.filter((comment) => comment.path === file.dataset.path));
    const tap = matchMedia("(hover: none)").matches ? "Tap" : "Click";
    fill(patch.querySelector(".comment-bar"), counted(comments), () => [
      comments.length ? button("button primary comment-send", `Send back with ${counted(comments)}…`) : element("p", { className: "hint" }, `${tap} a line to comment on it.`),
    ]);
  }
  for (const list of all("[data-comments-of]")) {
    const [item, comments] = [list.dataset.commentsOf, stored(list.dataset.commentsOf)];
    fill(list, JSON.stringify(comments), () => comments.map((comment) => listed(item, comment)));
    // Comments are enough to send back with.
    list.closest("form").noValidate = comments.length > 0;
  }
}

on("click", "[data-comments-for] .line", (line) => {
  if (!getSelection().isCollapsed) return; // Code is being selected.
  const field = editorUnder(line).firstChild;
  field.focus();
  field.parentElement.scrollIntoView({ block: "nearest" });
});

on("input", ".line-comment textarea", (field) => {
  keep(itemOf(field), placeOf(field.parentElement.previousElementSibling), field.value);
  drawComments();
});

function close(editor) {
  editor.querySelector(":focus")?.blur();
  drawComments();
}

// The field keeps the focus, or its buttons would be hidden before the press had ended.
on("mousedown", ".line-comment button", (_, event) => event.preventDefault());
on("click", ".comment-done", (done) => close(done.closest(".line-comment")));
on("click", ".comment-remove", (remove) => {
  const editor = remove.closest(".line-comment");
  keep(itemOf(editor), placeOf(editor.previousElementSibling), "");
  close(editor);
});

on("keydown", ".line-comment textarea", (field, event) => {
  if (event.key !== "Escape" && !(event.key === "Enter" && (event.metaKey || event.ctrlKey))) return;
  const line = field.parentElement.previousElementSibling;
  line.tabIndex = 0;
  line.focus();
  drawComments();
});

on("click", ".comment-send", (send) => {
  const form = document.querySelector(`[data-comments-of="${itemOf(send)}"]`).closest("form");
  form.closest("details")?.setAttribute("open", "");
  form.scrollIntoView({ block: "end" });
});

on("formdata", "form:has([data-comments-of])", (form, { formData }) => {
  const comments = stored(itemOfForm(form));
  if (comments.length) formData.set("comments", JSON.stringify(comments.map(({ view, ...comment }) => comment)));
});

function forget(form) {
  localStorage.removeItem(keyOf(itemOfForm(form)));
  drawComments();
}

on("dibs:sent", "form:has([data-comments-of])", forget);
on("click", "form:has([data-comments-of]) [type=reset]", (discard) => forget(discard.form));

/** What an Accept would pass over, as a question. */
function doubtAbout(patch) {
  const comments = stored(patch.dataset.commentsFor);
  if (comments.length) return `Accept without sending your ${counted(comments)}?`;
  if (patch.querySelector(".patch-body > [data-at-once]")) return "Accept without seeing the diff? It has not loaded.";
}

// Before the form's own handlers, which ask the question and send it.
document.body.addEventListener("submit", (event) => {
  const form = event.target;
  const patch = form.closest(".item")?.querySelector("[data-comments-for]");
  if (!patch || form.elements.verdict?.value !== "accept") return;
  const key = keyOf(patch.dataset.commentsFor);
  form.dataset.confirm = doubtAbout(patch) ?? "";
  form.addEventListener("dibs:sent", () => localStorage.removeItem(key), { once: true });
});

// Another tab changed them.
addEventListener("storage", drawComments);
