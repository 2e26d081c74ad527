import "./controls.js";
import "./drafts.js";
import "./forms.js";
import "./keys.js";
import "./live.js";
import "./palette.js";
import "./times.js";
import "./toasts.js";
