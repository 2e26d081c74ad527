// Reading a diff: one file open at a time, coloured when it is opened.
import { all, on, onRender } from "../dom.js";
import { colour } from "./colours.js";
import { drawComments } from "./comments.js";
import { loadWhenInView } from "./loading.js";

function prepareFiles() {
  for (const summary of all(".diff-file > summary[data-key]")) delete summary.dataset.key;
  for (const summary of all(".diff-file[open] + .diff-file > summary")) Object.assign(summary.dataset, { key: "n", command: "Next file" });
  for (const file of all(".diff-file[open]")) {
    colour(file);
    // One tab stop for the file. The arrow keys go on from there.
    if (file.closest("[data-comments-for]") && !file.querySelector(".line[tabindex='0']")) file.querySelector(".line")?.setAttribute("tabindex", 0);
  }
}

// Opening a file closes the one above it, which would otherwise pull this one off the screen.
on("click", ".diff-file > summary", (summary, event) => {
  event.preventDefault();
  const [file, top] = [summary.parentElement, summary.getBoundingClientRect().top];
  for (const other of all(".diff-file[open]", file.parentElement)) {
    other.classList.add("seen");
    if (other !== file) other.open = false;
  }
  file.open = !file.open;
  scrollBy(0, file.getBoundingClientRect().top - top);
  if (!file.open) return;
  summary.focus({ preventScroll: true });
  const isInSight = top >= 0 && file.getBoundingClientRect().bottom < innerHeight;
  if (!isInSight) file.scrollIntoView({ behavior: matchMedia("(prefers-reduced-motion)").matches ? "instant" : "smooth" });
});

on("keydown", "[data-comments-for] .line", (line, event) => {
  if (event.key === "Enter") line.click();
  else if (event.key === "ArrowDown" || event.key === "ArrowUp") {
    const lines = all(".line", line.parentElement);
    const next = lines[lines.indexOf(line) + (event.key === "ArrowDown" ? 1 : -1)];
    if (!next) return;
    next.tabIndex = 0;
    next.focus();
    line.removeAttribute("tabindex");
  } else return;
  event.preventDefault();
});

function update() {
  loadWhenInView();
  prepareFiles();
  drawComments();
}

// This event does not bubble.
document.addEventListener("toggle", (event) => event.target.matches(".diff-file[open]") && update(), true);
document.addEventListener("dibs:diff", update);
onRender(update);
