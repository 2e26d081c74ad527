// Attaching files by picking, pasting or dropping them. See `picker` in templates/files/parts.html.
import { all, element, on, onRender } from "./dom.js";
import { refresh } from "./page.js";
import { inWorkspace, request } from "./server.js";

const NO_REPLY = "Dibs did not answer. Check your connection, and attach it again.";
const csrf = () => ({ "X-CSRFToken": document.querySelector("[name=csrf_token]")?.value ?? "" });
const draftKey = (picker) => `dibs-draft:${document.body.dataset.owner}-files:${location.pathname.split("/tasks/")[1] ?? ""}:${picker.id}`;
const isUploading = (root) => Boolean(root.querySelector(".uploads progress"));
const waitingToSend = new WeakMap();
const restored = new WeakSet();
let previous = Promise.resolve();

/** Resolves to the server's reply, or to a refusal with a `message`. `fetch` cannot report an upload's progress. */
function send(path, file, progress, signal) {
  return new Promise((resolve) => {
    if (signal.aborted) return resolve({});
    const sending = new XMLHttpRequest();
    sending.open("POST", inWorkspace(path));
    sending.responseType = "json";
    const headers = { ...csrf(), "X-Dibs-Page": location.pathname, "X-Dibs-Port-Key": portKey.key() };
    for (const [name, value] of Object.entries(headers)) sending.setRequestHeader(name, value);
    sending.upload.onprogress = ({ loaded, total }) => (progress.value = loaded / total);
    sending.onloadend = () => resolve(sending.response ?? { message: NO_REPLY });
    signal.onabort = () => sending.abort();
    const body = new FormData();
    body.set("file", file);
    sending.send(body);
  });
}

/** Uploads that wait for their form survive a reload, as its text does. */
function keepDraft(picker) {
  const kept = all("[name=fileIds]", picker).map((field) => ({ id: field.value, name: field.dataset.name }));
  if (kept.length) localStorage.setItem(draftKey(picker), JSON.stringify(kept));
  else localStorage.removeItem(draftKey(picker));
}

function addRow(picker, name, onRemove) {
  const remove = element("button", { type: "button", className: "button quiet small", ariaLabel: `Remove ${name}` }, "Remove");
  const row = element("li", {}, element("bdi", {}, name), remove);
  remove.onclick = () => {
    const id = row.querySelector("[name=fileIds]")?.value;
    if (id) request(`/files/${id}/discard`, { method: "POST", headers: csrf() }).catch(() => {});
    row.remove();
    onRemove?.();
    keepDraft(picker);
  };
  picker.querySelector(".uploads").append(row);
  return row;
}

function holdForForm(row, { id, name }) {
  const field = element("input", { type: "hidden", name: "fileIds", value: id });
  field.dataset.name = name;
  row.append(field);
}

async function upload(picker, file) {
  const [cancel, form] = [new AbortController(), picker.closest("form")];
  const row = addRow(picker, file.name, () => cancel.abort());
  const progress = element("progress", { value: 0, ariaLabel: `Uploading ${file.name}` });
  row.firstChild.after(progress);
  // One at a time, so that the first is there soon and the files keep their order.
  const reply = await (file.size > Number(picker.dataset.maxBytes)
    ? { message: `${file.name} ${picker.dataset.tooLarge}` }
    : (previous = previous.then(() => send(picker.dataset.action ?? "/files", file, progress, cancel.signal))));
  progress.remove();
  if (!reply.id) {
    row.append(element("span", { className: "error", role: "alert" }, [reply.message, reply.hint].filter(Boolean).join(" ")));
    waitingToSend.delete(form ?? picker); // The person decides whether to send it without this file.
  } else if (form) {
    holdForForm(row, reply);
    keepDraft(picker);
    if (!isUploading(form) && waitingToSend.has(form)) form.requestSubmit(waitingToSend.get(form));
  } else {
    row.remove();
    refresh();
  }
}

function uploadAll(picker, files) {
  picker.closest("details")?.setAttribute("open", "");
  for (const file of files) upload(picker, file);
  picker.scrollIntoView({ block: "nearest" });
}

/** That of the form which has the pointer or the focus, or else the task's own, or that of the review in view. */
const pickerFor = (target) =>
  target.closest?.("form, dialog")?.querySelector(".file-picker") ?? document.querySelector(".file-picker[data-action], .item:not([hidden]) .file-picker");

on("change", ".file-picker [type=file]", (field) => {
  uploadAll(field.closest(".file-picker"), [...field.files]);
  field.value = "";
});

document.addEventListener("paste", (event) => {
  const [{ files, types }, picker] = [event.clipboardData, pickerFor(event.target)];
  // Office programs put a picture of the copied text beside the text itself.
  if (!picker || !files.length || (types.includes("text/plain") && types.includes("text/html"))) return;
  event.preventDefault();
  uploadAll(picker, [...files]);
});

for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    const picker = event.dataTransfer?.types.includes("Files") && pickerFor(event.target);
    if (!picker) return;
    event.preventDefault();
    for (const each of all(".file-picker")) each.classList.toggle("drop-here", each === picker && type === "dragover");
    if (type === "drop") uploadAll(picker, [...event.dataTransfer.files]);
  });
}

// A form that is pressed while its files are on their way goes as soon as they are there.
document.addEventListener("submit", (event) => {
  const form = event.target;
  waitingToSend.delete(form);
  if (isUploading(form)) {
    event.preventDefault();
    waitingToSend.set(form, event.submitter);
  } else {
    for (const field of all("[name=fileIds]", form)) field.closest("li").dataset.sent = "";
  }
}, true);

// Just afterwards, since the form first checks that it still holds what it sent.
on("dibs:sent", "form:has(.file-picker)", (form) => queueMicrotask(() => {
  for (const row of all(".uploads li:is([data-sent], :has(.error))", form)) row.remove();
  keepDraft(form.querySelector(".file-picker"));
}));

onRender(() => {
  for (const picker of all("form .file-picker").filter((each) => !restored.has(each))) {
    restored.add(picker);
    for (const kept of JSON.parse(localStorage.getItem(draftKey(picker))) ?? []) holdForForm(addRow(picker, kept.name), kept);
  }
});

addEventListener("beforeunload", (event) => isUploading(document) && event.preventDefault());
