// Keeps an import's progress and preview current.
import { on } from "./dom.js";
import { refresh } from "./page.js";

setInterval(() => document.getElementById("importing") && refresh(), 500);

on("change", "#choices-previewed", (form) => form.requestSubmit(document.getElementById("update-preview")));
