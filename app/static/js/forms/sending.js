// Posts to the server, and shows what comes back: the page as it now is, another page, or a refusal.
import { catchUp, hold, parse, render } from "../page.js";
import { ask } from "./questions.js";
import { showError } from "./refusals.js";
import { request } from "../server.js";

const OFFLINE = "You are offline, so this was not sent. Send it again when you are back.";
const NO_REPLY = "Dibs did not answer, so this may not have been saved. Sending it again is safe: it cannot be done twice.";
const PATIENCE_MS = 50_000;
// What a proxy or tunnel answers when it has lost Dibs, whether before or after the request arrived.
const UNREACHED = [502, 503, 504, 520, 521, 522, 523, 524, 530];

const isJson = (response) => response.headers.get("Content-Type")?.includes("json");

// Only the server can tell a lost reply from a lost request. It repeats its reply to a key that it has seen.
const requestUntilAnswered = fetchRetry((url, options) => request(url, { ...options, signal: AbortSignal.timeout(PATIENCE_MS) }), {
  retryOn: (attempt, error, response) => attempt < 2 && Boolean(error || (UNREACHED.includes(response.status) && !isJson(response))),
  retryDelay: (attempt) => 300 * 4 ** attempt,
});

export const newKey = () => crypto.getRandomValues(new BigUint64Array(1))[0].toString(16);

/** Resolves to the response, or to nothing if there was none. A body with files is sent once, and may take its time. */
function deliver(url, body) {
  const headers = {
    "X-Dibs-Page": location.pathname + location.search,
    "X-CSRFToken": document.querySelector("[name=csrf_token]")?.value ?? "",
  };
  return (body instanceof FormData ? request : requestUntilAnswered)(url, { method: "POST", body, headers }).catch(() => null);
}

async function send(url, body, { form, onSaved }) {
  const wasOffline = !navigator.onLine;
  const response = await deliver(url, body);
  const text = await response?.text().catch(() => undefined);
  if (text === undefined) return showError(form, { message: wasOffline && !navigator.onLine ? OFFLINE : NO_REPLY });
  if (isJson(response)) {
    const refusal = JSON.parse(text);
    if (!refusal.overrideQuestion) return showError(form, refusal);
    body.set("override", refusal.overrideValue);
    return (await ask(refusal.overrideQuestion, { consequences: refusal.consequences })) && send(url, body, { form, onSaved });
  }
  const elsewhere = response.headers.get("X-Dibs-Location");
  if (elsewhere) {
    // Being sent to sign in, or to choose a workspace, means that nothing was saved: the draft must stay.
    const saved = !/^\/(sign-in|workspaces)(\?|$)/.test(elsewhere);
    if (saved) onSaved?.({ leaving: true });
    // What this page shows may be gone now, so it is not refreshed on the way out.
    addEventListener("pageshow", hold(), { once: true });
    location.assign(elsewhere);
    return saved;
  }
  const fresh = parse(text);
  if (!fresh.getElementById("app") || response.status >= 500) {
    return showError(form, { message: response.ok ? "You have been signed out. Reload the page to sign in." : NO_REPLY });
  }
  if (response.ok) onSaved?.({ leaving: false });
  if (response.redirected) {
    history.replaceState(null, "", response.url);
    catchUp(fresh);
  } else {
    render(fresh);
  }
  return response.ok;
}

let previous = Promise.resolve();
let waiting = 0;

/**
 * Resolves to whether the server accepted it. Posts go one at a time, so that quick changes arrive in the order they were made.
 * `beforeSending` runs when this one's turn comes, and `onSaved` just before the page is updated.
 */
export function post(url, body, { form, beforeSending, onSaved } = {}) {
  if (!body.has("form_key")) body.set("form_key", newKey());
  if (body instanceof FormData) return send(url, body, { form, onSaved }); // An upload holds nothing else up.
  const release = hold();
  waiting += 1;
  const sent = previous.then(() => {
    waiting -= 1;
    beforeSending?.();
    return send(url, body, { form, onSaved });
  });
  previous = sent.finally(release).catch(() => {});
  return sent;
}

addEventListener("beforeunload", (event) => waiting && event.preventDefault());
