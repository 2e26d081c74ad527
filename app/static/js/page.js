// Updates the page in place from the server's HTML, leaving alone whatever a person is in the middle of.
import { all, edited, isTextField } from "./dom.js";
import { request } from "./server.js";
import { show } from "./toasts.js";

let holds = 0;
let generation = 0;
let fetching = false;
let wanted = false;

function inUse(node, fresh) {
  // What it shows never changes, and a script has added to it: a diff, with its comments.
  if (node.matches("[data-frozen]")) return node.id === fresh.id;
  if (node.matches("[data-filled-by-script], form[data-repeats][aria-busy], form[data-editor][aria-busy]")) return true;
  // Text that may already have been sent keeps its key, so that sending it again adds nothing.
  if (node.matches("[name=form_key]")) return [...node.form.elements].some(edited);
  // An editor keeps its hidden fields too: they say which version the person started from.
  if (node.matches("form[data-editor]")) {
    return Boolean(node.closest("details[open], dialog[open]")) || [...node.elements].some(edited);
  }
  return node.matches("input, textarea, select") && edited(node);
}

const callbacks = {
  beforeNodeMorphed(old, fresh) {
    if (!(old instanceof Element)) return true;
    return !old.isEqualNode(fresh) && !inUse(old, fresh);
  },
  beforeNodeRemoved: (node) => !node.matches?.("dialog[open] .refusal, .limit"),
  beforeAttributeUpdated: (name, node) => !(name === "open" && node.matches("details, dialog")),
};

export const parse = (html) => new DOMParser().parseFromString(html, "text/html");

function announce(fresh) {
  for (const said of all("#toasts .toast", fresh)) show(said);
}

export function render(fresh) {
  // Another tab has signed in as someone else: what is typed here must not be sent there.
  if (fresh.body.dataset.owner !== document.body.dataset.owner) return location.reload();
  const app = fresh.getElementById("app");
  const wasTyping = isTextField(document.activeElement);
  document.dispatchEvent(new CustomEvent("dibs:morphing"));
  Idiomorph.morph(document.getElementById("app"), app, { callbacks });
  document.dispatchEvent(new CustomEvent("dibs:morphed"));
  if (wasTyping && !isTextField(document.activeElement)) document.dispatchEvent(new CustomEvent("dibs:field-lost"));
  document.title = fresh.title;
  announce(fresh);
  document.dispatchEvent(new CustomEvent("dibs:render"));
}

/** Shows the page as it was after a save, unless the person is already further on, in another save or a drag. */
export function catchUp(fresh) {
  if (holds <= 1) return render(fresh);
  announce(fresh);
  wanted = true;
}

/** Puts off refreshes, during a drag or a save, until the returned function is called. */
export function hold() {
  holds += 1;
  generation += 1;
  return () => {
    holds -= 1;
    if (wanted) refresh();
  };
}

export async function refresh() {
  if (document.querySelector("[data-shown-once]")) return;
  wanted = true;
  if (fetching || holds) return;
  wanted = false;
  fetching = true;
  const [began, started, address] = [generation, performance.now(), location.href];
  try {
    const url = new URL(address);
    document.dispatchEvent(new CustomEvent("dibs:refresh", { detail: url })); // A page may ask for more.
    const response = await request(url, { headers: { "X-Dibs-Refresh": "1" } });
    const fresh = parse(await response.text());
    // A reply that set out before the person's own change would undo it on screen.
    if (began !== generation || address !== location.href) wanted = true;
    else if (response.redirected || response.status === 401) location.assign(address);
    else if (response.status < 500 && fresh.getElementById("app")) render(fresh);
  } catch (error) {
    if (!(error instanceof TypeError)) throw error; // Offline: the stream refreshes when it is back.
  } finally {
    // Waiting twice as long as a refresh took keeps a busy board from taking over the tab or the server.
    setTimeout(() => {
      fetching = false;
      if (wanted) refresh();
    }, Math.min(2 * (performance.now() - started), 1000));
  }
}

/** Shows another address of this same page, such as the board with other filters. */
export function visit(url) {
  history.replaceState(null, "", url);
  return refresh();
}
