// The phone settings: push permission, which is asked for only from its button, and news of a pairing code.
import { all, on, onRender } from "./dom.js";
import { post } from "./forms/sending.js";
import { registration } from "./pwa.js";
import { request } from "./server.js";
import { toast } from "./toasts.js";

const LOOK_MS = 1500;
const panel = () => document.getElementById("push");
let installOffer;

async function pushState() {
  if (!isSecureContext) return "insecure";
  if (document.documentElement.matches(".ios-browser")) return "install";
  const manager = (await registration)?.pushManager;
  if (!manager) return "unsupported";
  if (Notification.permission === "denied") return "denied";
  return "subscribed" in panel().dataset && (await manager.getSubscription()) ? "on" : "off";
}

async function showState() {
  const state = await pushState();
  for (const part of all("[data-push]")) part.hidden = part.dataset.push !== state;
  document.querySelector("[data-install]").hidden = !installOffer;
}

async function subscribe() {
  const manager = (await registration).pushManager;
  // One that is left from before may be dead, or made for another server's key.
  await (await manager.getSubscription())?.unsubscribe();
  const made = await manager.subscribe({ userVisibleOnly: true, applicationServerKey: panel().dataset.publicKey });
  const { endpoint, keys } = made.toJSON();
  await post("/settings/phone/push", new URLSearchParams({ endpoint, ...keys }));
}

on("click", "[data-push-on]", async (button) => {
  button.disabled = true;
  try {
    // Safari asks only if this comes before anything else is awaited.
    if ((await Notification.requestPermission()) === "granted") await subscribe();
  } catch (error) {
    toast(`This browser could not reach its push service: ${error.message}`, "error");
  }
  button.disabled = false;
  showState();
});

// Left in the browser, the subscription would come back to the server when the browser renews it.
on("dibs:sent", "form[action$='/push/off']", async () => (await (await registration).pushManager.getSubscription())?.unsubscribe());

addEventListener("beforeinstallprompt", (offer) => {
  installOffer = offer;
  showState();
});

on("click", "[data-install] button", () => {
  installOffer.prompt();
  installOffer = null;
  showState();
});

setInterval(async () => {
  const shown = document.querySelector("[data-pairing]");
  if (!shown || document.hidden) return;
  const code = await request("/settings/phone/code").then((reply) => reply.json()).catch(() => null);
  if (!code || (code.live && !code.spentBy) || !shown.isConnected) return;
  shown.remove();
  const news = code.spentBy ? `Paired: ${code.spentBy} is signed in. Turn on notifications there.` : "The code has expired.";
  Object.assign(document.getElementById("paired"), { className: `notice tone-${code.spentBy ? "good" : "warn"}`, textContent: news });
}, LOOK_MS);

onRender(showState);
document.addEventListener("visibilitychange", showState);
