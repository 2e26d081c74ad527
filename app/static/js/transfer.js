// Progress is no change to the workspace, so the live stream does not tell of it.
import { refresh } from "./page.js";

setInterval(() => document.getElementById("importing") && refresh(), 500);
