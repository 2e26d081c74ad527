// Asks before a change that cannot simply be undone.
import { element, GUARD_MS } from "../dom.js";
import { hold } from "../page.js";

function consequence({ text, tasks }) {
  const row = ({ id, title }) => element("li", {}, element("span", { className: "task-id" }, id), " ", element("bdi", {}, title));
  return element("section", {}, element("h3", {}, text), element("ul", { className: "plain" }, ...tasks.map(row)));
}

/** The heading is the text up to the last question mark on its first line, and the rest explains it. */
function wording(question, consequences) {
  const [, heading, rest] = /^(.*\?)(.*)$/m.exec(question) ?? ["", question, ""];
  const said = consequences.length ? consequences.map(consequence) : rest.trim() ? [element("p", {}, rest.trim())] : [];
  return [element("h2", { id: "question-heading" }, heading), element("div", { id: "question-text", className: "stack" }, ...said)];
}

/** Resolves to whether the person agreed. Each of `consequences` is { text, tasks: [{ id, title }] }. */
export function ask(question, { yes = "Go ahead", consequences = [] } = {}) {
  const dialog = element("dialog", { className: "question", role: "alertdialog", tabIndex: -1 });
  dialog.setAttribute("aria-labelledby", "question-heading");
  dialog.setAttribute("aria-describedby", "question-text");
  const choice = (text, kind, answer) => element("button", { type: "button", className: `button ${kind}`, onclick: () => dialog.close(answer) }, text);
  dialog.append(...wording(question, consequences), element("footer", {}, choice("Cancel", "", ""), choice(yes, "primary", "yes")));

  let guardTimer;
  // The question may come late, in the middle of other taps and keys.
  function delayAnswers() {
    dialog.classList.add("unread");
    clearTimeout(guardTimer);
    guardTimer = setTimeout(() => dialog.classList.remove("unread"), GUARD_MS);
  }

  dialog.addEventListener("keydown", (event) => {
    if (event.target !== dialog) return;
    if (event.key === "Enter") event.preventDefault(); // Else it also presses the control that focus goes back to.
    if (event.key === "Enter" && !dialog.matches(".unread")) dialog.close("yes");
    else if (event.key !== "Tab") delayAnswers();
  });

  const release = hold();
  document.body.append(dialog);
  dialog.showModal();
  dialog.focus();
  delayAnswers();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
      setTimeout(release); // By then, what was agreed to has its own hold.
    });
  });
}
