// Keeps one copy of the Inbox to read offline. Nothing is ever queued for sending. /sw.js defines ASSETS and FILES.
const CACHE = `dibs:${ASSETS}`;
const INBOX = "/inbox";
const OFFLINE = "/offline";
const PATIENCE_MS = 4000;
// What a tunnel or proxy answers when Dibs is not behind it, and Dibs when Postgres is down.
const UNREACHED = [502, 503, 504, 520, 521, 522, 523, 524, 530];

/** A function that runs the work it is given one piece at a time. */
function queue() {
  let last = Promise.resolve();
  return (work) => (last = last.catch(() => {}).then(() => work()));
}

// A copy begun before a sign-out must not land after it.
const copyQueue = queue();
const queueCopyWork = (work) => copyQueue(work).catch(() => {});
// Chromium can lose a notification that is being shown at the moment when they are listed.
const notificationQueue = queue();
const notifications = () => notificationQueue(() => registration.getNotifications());

async function closeNotifications(matching) {
  for (const shown of await notifications()) if (matching(shown.data ?? {})) shown.close();
}

async function forget() {
  await (await caches.open(CACHE)).delete(INBOX);
  await closeNotifications(() => true);
}

/** The number of the workspace that a path names, if it names one. */
const workspaceOf = (path) => /^\/w\/(?:[^/]*-)?(\d+)(?:\/|$)/.exec(path)?.[1];
const withoutWorkspace = (path) => path.replace(/^\/w\/[^/]+\/?/, "/");

/** The cookie counts only together with the key that pages keep: see js/port-key.js. */
async function request(path, options = {}) {
  const key = (await (await caches.match("/", { cacheName: "dibs-port-key" }))?.text()) ?? "";
  return fetch(path, { ...options, headers: { ...options.headers, "X-Dibs-Port-Key": key } });
}

/** Keeps the Inbox at that address or, without one, that of the workspace that was kept before. */
async function copy(address) {
  const before = new Set((await notifications()).map((shown) => shown.tag));
  const kept = await (await caches.open(CACHE)).match(INBOX);
  address ??= kept?.headers.get("Content-Location") ?? INBOX;
  // Asking for HTML leads from the short address to the full one, which the copy's links need.
  const reply = await request(address, { headers: { "X-Dibs-Refresh": "1", Accept: "text/html" } });
  const { pathname } = new URL(reply.url);
  if (reply.status === 404 || (reply.ok && !workspaceOf(pathname))) return forget();
  if (!reply.ok) return;
  const html = await reply.text();
  const headers = { "Content-Type": "text/html; charset=utf-8", "Content-Location": pathname, "Content-Security-Policy": reply.headers.get("Content-Security-Policy") };
  const old = new Response(html.replace("<html", "<html data-offline"), { headers });
  await (await caches.open(CACHE)).put(INBOX, old);
  const workspace = workspaceOf(pathname);
  await closeNotifications((push) => push.tag === push.itemId && before.has(push.tag) && String(push.workspace) === workspace && !html.includes(push.itemId));
}

async function navigate(event) {
  const url = new URL(event.request.url);
  const [pathname, asked] = [withoutWorkspace(url.pathname), workspaceOf(url.pathname) ?? url.searchParams.get("workspace")];
  const cache = await caches.open(CACHE);
  // The copy holds only what is waiting, so it cannot stand in for another tab.
  const isWaiting = (url.searchParams.get("show") ?? "waiting") === "waiting";
  const copied = isWaiting && /^\/(inbox(\/[^/]*)?)?$/.test(pathname) && (await cache.match(INBOX));
  const kept = copied && (!asked || asked === workspaceOf(copied.headers.get("Content-Location"))) && copied;
  const fresh = Promise.resolve(event.preloadResponse).then((preloaded) => preloaded ?? fetch(event.request));
  // The copy refreshes itself as soon as the server answers, so a slow network need not be waited for.
  const slow = new Promise((giveUp) => kept && pathname.startsWith(INBOX) && setTimeout(giveUp, PATIENCE_MS));
  const reply = await Promise.race([fresh.catch(() => null), slow]);
  if (reply && !UNREACHED.includes(reply.status)) return reply;
  return kept || (await cache.match(OFFLINE)) || reply || Response.error();
}

addEventListener("install", (event) => {
  const wanted = [new Request(OFFLINE, { credentials: "omit" }), ...FILES.map((name) => ASSETS + name)];
  event.waitUntil(caches.open(CACHE).then((cache) => cache.addAll(wanted)).then(() => skipWaiting()));
});

addEventListener("activate", (event) => {
  const tidy = async () => {
    for (const name of await caches.keys()) if (name !== CACHE && name.startsWith("dibs:")) await caches.delete(name);
    await registration.navigationPreload?.enable();
    await clients.claim();
    queueCopyWork(copy);
  };
  event.waitUntil(tidy());
});

addEventListener("message", (event) => event.waitUntil(queueCopyWork(() => copy(event.data.inbox))));

addEventListener("fetch", (event) => {
  const asked = event.request;
  const { pathname } = new URL(asked.url);
  if (asked.method !== "GET") {
    if (pathname === "/sign-out") event.waitUntil(queueCopyWork(forget));
  } else if (asked.mode === "navigate") {
    event.respondWith(navigate(event));
  } else if (pathname.startsWith(ASSETS)) {
    event.respondWith(caches.match(asked, { ignoreVary: true }).then((kept) => kept ?? fetch(asked)));
  }
});
