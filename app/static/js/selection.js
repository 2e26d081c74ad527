// Selecting many rows: all at once, or a range with Shift.
import { all, on, onRender } from "./dom.js";

const boxesOf = (form) => all("[type=checkbox][name=id]", form);
let last;

on("change", "[data-select-all]", (master) => boxesOf(master.form).forEach((box) => (box.checked = master.checked)));

/** "Select all" is ticked only while every row on show is, whatever has been filtered, added or unticked since. */
function showExtent() {
  const master = document.querySelector("[data-select-all]");
  if (!master) return;
  const ticks = boxesOf(master.form).map((box) => box.checked);
  master.checked = !ticks.includes(false);
  master.indeterminate = !master.checked && ticks.includes(true);
}

onRender(showExtent);
on("change", ".selection", showExtent);
on("reset", ".selection", () => setTimeout(showExtent));

on("click", ".selection [type=checkbox][name=id]", (box, event) => {
  const boxes = boxesOf(box.form);
  if (event.shiftKey && boxes.includes(last)) {
    const [from, to] = [boxes.indexOf(last), boxes.indexOf(box)].sort((a, b) => a - b);
    for (const between of boxes.slice(from, to)) between.checked = box.checked;
  }
  last = box;
});
