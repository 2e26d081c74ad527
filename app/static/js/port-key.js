// The key that ties a sign-in to this port: see app/http/pages/port_keys.py. It blocks, so no form goes without it.
{
  const PASS_IN_QUERY = /[?&]port_pass=[\w.-]*$/;
  const page = document.documentElement.dataset;

  // Asked for afresh, since signing out in another tab empties the storage.
  const key = () => (localStorage["dibs-port-key"] ??= crypto.getRandomValues(new BigUint64Array(2)).join("-"));

  function addPass(address, pass) {
    const url = new URL(address, location.href);
    url.search = `${url.search.replace(PASS_IN_QUERY, "")}&port_pass=${pass}`.replace(/^&/, "");
    return url.href;
  }

  /** The address, with a pass for what cannot send the key in a header: a download or a stream. */
  async function withPass(address) {
    return addPass(address, await (await fetch("/port-pass", { headers: { "X-Dibs-Port-Key": key() } })).text());
  }

  self.portKey = { key, withPass };

  if (PASS_IN_QUERY.test(location.search)) {
    history.replaceState(null, "", location.pathname + location.search.replace(PASS_IN_QUERY, "") + location.hash);
  }
  if ("needsPass" in page) {
    // Synchronous, so that the browser goes on to the real page before it has drawn this empty one.
    const asking = new XMLHttpRequest();
    asking.open("GET", "/port-pass", false);
    asking.setRequestHeader("X-Dibs-Port-Key", key());
    asking.send();
    if (asking.status === 200) location.replace(addPass(location.href, asking.responseText));
    else setTimeout(() => location.reload(), 1000);
  }

  document.addEventListener("formdata", ({ target, formData }) => {
    if (target.getAttribute("method") === "post") formData.set("port_key", key());
  });

  // A download does not pass through the service worker.
  document.addEventListener("click", async (event) => {
    const link = event.target.closest?.("a[download]");
    if (!link || link.origin !== location.origin) return;
    event.preventDefault();
    const href = await withPass(link.href).catch(() => link.href);
    Object.assign(document.createElement("a"), { href, download: link.download }).click();
  });

  // A service worker has no local storage.
  self.caches?.open("dibs-port-key").then((cache) => cache.put("/", new Response(key()))).catch(() => {});
  navigator.serviceWorker?.ready.then((worker) => worker.navigationPreload?.setHeaderValue(key())).catch(() => {});
}
