// The key that ties a sign-in on localhost to this port: see app/web/port_keys.py. It blocks, so no form goes without it.
localStorage["dibs-port-key"] ??= crypto.getRandomValues(new BigUint64Array(2)).join("-");

document.addEventListener("formdata", ({ target, formData }) => {
  if (target.getAttribute("method") === "post") formData.set("port_key", localStorage["dibs-port-key"] ?? "");
});

// A service worker has no local storage.
self.caches?.open("dibs-port-key").then((cache) => cache.put("/", new Response(localStorage["dibs-port-key"]))).catch(() => {});
