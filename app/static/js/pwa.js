// Registers the service worker, and keeps the icon's badge, the offline copy of the Inbox and the push subscription current.
import { all, onRender } from "./dom.js";
import { inWorkspace, request } from "./server.js";
import { toast } from "./toasts.js";

const COPY_FRESH_MS = 60_000;

// Only Safari on an iPhone or iPad has both of these.
const onIos = "standalone" in navigator && navigator.maxTouchPoints > 0;
document.documentElement.classList.toggle("ios-browser", onIos && !navigator.standalone);

const registering = navigator.serviceWorker?.register("/sw.js").catch(() => {});
/** Resolves to the active worker's registration, or to nothing where there can be none. */
export const registration = Promise.resolve(registering).then((registered) => registered && navigator.serviceWorker.ready);

async function updateBadgeAndCopy() {
  const count = Number(document.querySelector("[data-inbox-count]")?.textContent ?? 0);
  navigator.setAppBadge?.(count).catch(() => {});

  const worker = (await registration)?.active;
  const seen = [document.body.dataset.owner, count, ...all("[data-inbox-tab=waiting] .queue-row").map((row) => row.id)].join();
  const kept = JSON.parse(sessionStorage.getItem("dibs-copy"));
  if (!worker || (kept?.seen === seen && Date.now() - kept.at < COPY_FRESH_MS)) return;
  sessionStorage.setItem("dibs-copy", JSON.stringify({ seen, at: Date.now() }));
  worker.postMessage({ inbox: inWorkspace("/inbox") });
}

/** Resolves to whether the server was given a new subscription. */
async function renewPush({ publicKey, endpoint, endedEndpoint }) {
  const { pushManager, active } = (await registration) ?? {};
  if (!pushManager || Notification.permission !== "granted") return false;
  const current = await pushManager.getSubscription();
  if (current && current.endpoint === endpoint) return false;
  // A browser goes on offering a subscription that its push service has ended.
  const usable = current && current.endpoint !== endedEndpoint;
  if (!usable) await current?.unsubscribe();
  const fresh = usable ? current : await pushManager.subscribe({ userVisibleOnly: true, applicationServerKey: publicKey });
  active.postMessage({ subscription: fresh.toJSON() });
  return true;
}

async function repairPush() {
  if (document.hidden || !document.body.dataset.owner) return;
  const expected = await request("/sw/subscription", { redirect: "error" }).then((reply) => reply.json()).catch(() => ({}));
  const renewed = expected.wanted && (await renewPush(expected).catch(() => false));
  if (renewed || !expected.warning || sessionStorage.getItem("dibs-push-warned")) return;
  sessionStorage.setItem("dibs-push-warned", "yes");
  toast(expected.warning, "error");
}

repairPush();
document.addEventListener("visibilitychange", repairPush);
onRender(updateBadgeAndCopy);
document.addEventListener("dibs:change", updateBadgeAndCopy);
if (location.hash === "#new-task") document.getElementById("new-task")?.showModal();
