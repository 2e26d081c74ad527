// The key that ties a sign-in on localhost to this port: see app/http/pages/port_keys.py. It blocks, so no form goes without it.
{
  const key = () => (localStorage["dibs-port-key"] ??= crypto.getRandomValues(new BigUint64Array(2)).join("-"));
  const kept = key();

  // Asked for afresh, since signing out in another tab empties the storage.
  document.addEventListener("formdata", ({ target, formData }) => {
    if (target.getAttribute("method") === "post") formData.set("port_key", key());
  });

  // A service worker has no local storage.
  self.caches?.open("dibs-port-key").then((cache) => cache.put("/", new Response(kept))).catch(() => {});
}
