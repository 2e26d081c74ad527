// Selecting many rows: all at once, or a range with Shift.
import { all, on } from "./dom.js";

const boxesOf = (form) => all("[type=checkbox][name=id]", form);
let last;

on("change", "[data-select-all]", (master) => boxesOf(master.form).forEach((box) => (box.checked = master.checked)));

on("click", ".selection [type=checkbox][name=id]", (box, event) => {
  const boxes = boxesOf(box.form);
  if (event.shiftKey && boxes.includes(last)) {
    const [from, to] = [boxes.indexOf(last), boxes.indexOf(box)].sort((a, b) => a - b);
    for (const between of boxes.slice(from, to)) between.checked = box.checked;
  }
  last = box;
});
