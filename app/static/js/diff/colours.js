// Syntax colours. Only spans are added around the server's text, so the highlighter can never change what a line says.
import { all, element } from "../dom.js";
import { highlighterFor } from "./languages.js";

const LINES_AT_ONCE = 400;
const LONGEST_LINE = 500;
const DEEPEST_INDENT = 14;
const done = new WeakSet();

function textNodes(root) {
  const [walker, found] = [document.createTreeWalker(root, NodeFilter.SHOW_TEXT), []];
  while (walker.nextNode()) found.push(walker.currentNode);
  return found;
}

/** For each line, its pieces in order: how long each is, and its class. */
function tokens(highlight, texts) {
  const template = element("template", { innerHTML: highlight(texts.join("\n")) });
  const lines = [[]];
  for (const node of textNodes(template.content)) {
    node.data.split("\n").forEach((text, at) => {
      if (at) lines.push([]);
      if (text) lines.at(-1).push({ length: text.length, name: node.parentElement?.className });
    });
  }
  return lines;
}

function paint(line, pieces) {
  const nodes = textNodes(line);
  let node = nodes.shift();
  for (let { length, name } of pieces) {
    while (length > 0 && node) {
      const taken = node;
      node = taken.length > length ? taken.splitText(length) : nodes.shift();
      length -= taken.length;
      if (!name || taken.parentElement.matches("mark")) continue;
      const span = element("span", { className: name });
      taken.replaceWith(span);
      span.append(taken);
    }
  }
}

/** The rest of a wrapped line starts under its own beginning, so that the shape of the code survives a narrow screen. */
function hang(line) {
  const indent = /^[ \t]*/.exec(line.textContent)[0];
  if (indent && !indent.includes("\t")) line.style.setProperty("--hang", `${Math.min(indent.length, DEEPEST_INDENT) + 2}ch`);
}

/** Lines that follow each other in the file. */
function stretches(lines) {
  const found = [];
  for (const line of lines) {
    if (!found.length || found.at(-1).length >= LINES_AT_ONCE || line.previousElementSibling?.matches(".diff-hunk")) found.push([]);
    found.at(-1).push(line);
  }
  return found;
}

export async function colour(file) {
  const lines = all(".line", file).filter((line) => !done.has(line));
  if (!lines.length) return;
  for (const line of lines) {
    done.add(line);
    hang(line);
  }
  const highlight = await highlighterFor(file.dataset.path);
  if (!highlight) return;
  for (const stretch of stretches(lines.filter((line) => line.textContent.length <= LONGEST_LINE))) {
    // The old and the new text are each read as a whole, since a string or a comment may span lines.
    for (const [leftOut, painted] of [[".removed", ".line"], [".added", ".removed"]]) {
      const side = stretch.filter((line) => !line.matches(leftOut));
      if (!side.some((line) => line.matches(painted))) continue;
      const pieces = tokens(highlight, side.map((line) => line.textContent));
      side.forEach((line, at) => line.matches(painted) && paint(line, pieces[at] ?? []));
    }
    await new Promise((resume) => setTimeout(resume));
  }
}
