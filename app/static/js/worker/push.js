// Shows each push, and answers a question from its buttons where the platform has them.
const REPLY = "reply";
// A button cuts a longer label short, and nobody should choose an answer that they cannot read.
const LONGEST_BUTTON = 24;

function buttonsFor({ kind, options = [], moreOptions }) {
  const room = self.Notification?.maxActions ?? 0;
  if (kind !== "question" || !room) return [];
  // Offering only some of the options would steer the answer.
  if (moreOptions || options.length > room || options.some((option) => option.length > LONGEST_BUTTON)) return [];
  const reply = { action: REPLY, type: "text", title: "Reply", placeholder: "Your answer" };
  return [...options.map((title, index) => ({ action: String(index), title })), reply].slice(0, room);
}

function notify(push, actions = []) {
  const [icon, badge] = ["icon-192", "badge-96"].map((name) => `${ASSETS}icons/${name}.png`);
  const options = { body: push.body, tag: push.tag, renotify: Boolean(push.tag), icon, badge, actions, data: push };
  return notificationQueue(() => registration.showNotification(push.title, options));
}

const setBadge = (count) => count !== undefined && navigator.setAppBadge?.(count).catch(() => {});

async function send(path, body, headers = {}) {
  const { token } = await (await request("/sw/token", { redirect: "error" })).json();
  return request(path, { method: "POST", body, redirect: "error", headers: { ...headers, "X-CSRFToken": token } });
}

async function answer(push, text) {
  const fields = new URLSearchParams({ itemId: push.itemId, workspace: push.workspace, answer: text });
  const reply = await send("/sw/answer", fields).then((sent) => sent.json()).catch(() => null);
  if (reply?.ok) return Promise.all([setBadge(reply.count), queueCopyWork(copy)]);
  const why = reply?.by ? `${reply.by} settled it first.` : (reply?.message ?? "Dibs could not be reached. Tap to check.");
  return notify({ ...push, tag: `unsent-${push.itemId}`, title: reply ? "Your answer was not sent" : "Your answer may not have been sent", body: `${why}\n“${text}”` });
}

async function openPage(url) {
  // Any other page may have something half done in it.
  const inbox = (await clients.matchAll({ type: "window" })).find((page) => withoutWorkspace(new URL(page.url).pathname).startsWith(INBOX));
  if (!inbox?.navigate) return clients.openWindow(url);
  await Promise.allSettled([inbox.focus(), inbox.navigate(url).catch(() => clients.openWindow(url))]);
}

addEventListener("push", (event) => {
  // Browsers cancel the subscription of a site that lets a push go by unshown.
  const push = event.data?.json() ?? { title: "Something waits in your Inbox", url: INBOX };
  event.waitUntil(Promise.all([notify(push, buttonsFor(push)), setBadge(push.count)]).then(() => queueCopyWork(copy)));
});

addEventListener("notificationclick", (event) => {
  const push = event.notification.data;
  const text = event.action === REPLY ? event.reply?.trim() : push.options?.[event.action];
  event.notification.close();
  event.waitUntil(text ? answer(push, text) : openPage(push.url));
});

const saveSubscription = (subscription) => send("/sw/subscription", JSON.stringify(subscription), { "Content-Type": "application/json" });

// Chrome sends this with neither the old subscription nor a new one. iOS never sends it, so pwa.js checks too.
addEventListener("pushsubscriptionchange", (event) => {
  const renew = async () => {
    const { wanted, publicKey } = await (await request("/sw/subscription", { redirect: "error" })).json();
    if (!wanted) return;
    await saveSubscription(event.newSubscription ?? (await registration.pushManager.subscribe({ userVisibleOnly: true, applicationServerKey: publicKey })));
  };
  event.waitUntil(renew());
});

addEventListener("message", (event) => {
  if (event.data.subscription) event.waitUntil(saveSubscription(event.data.subscription));
});
