// How scripts reach the server. Never call `fetch` directly: it would name no workspace, and show no key on localhost.

/** This page's prefix, such as "/w/workshop-3". */
const PREFIX = document.body.dataset.workspace ?? "";

/** A short path, such as "/board", in this page's workspace. A whole address comes back as it is. */
export const inWorkspace = (path) => (/^\/(?!w\/)/.test(path) ? PREFIX + path : path);

/** The parts of a path after its prefix: ["inbox", "i_1"]. */
export const pathParts = (path) => path.replace(/^\/w\/[^/]+/, "").split("/").slice(1);

export const request = (path, options = {}) =>
  fetch(inWorkspace(path), { ...options, headers: { ...options.headers, "X-Dibs-Port-Key": portKey.key() } });

// The offline copy of the Inbox is also served at the short address, which may by now lead to another workspace.
if (PREFIX && !location.pathname.startsWith("/w/")) history.replaceState(null, "", PREFIX + location.pathname + location.search + location.hash);
