export const all = (selector, root = document) => [...root.querySelectorAll(selector)];

/** Listens on the document, so that handlers outlive the elements that a refresh replaces. */
export function on(type, selector, handle) {
  document.addEventListener(type, (event) => {
    const target = event.target.closest?.(selector);
    if (target) handle(target, event);
  });
}

/** Runs now, and again whenever the page has been updated in place. */
export function onRender(handle) {
  handle();
  document.addEventListener("dibs:render", handle);
}

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export const visible = (target) => target.checkVisibility();

export const isTextField = (target) => target.matches("textarea, input:not([type=checkbox], [type=radio], [type=hidden], [type=file])");

/** What a form sent under one name, as app/http/pages/edits.py reads it. */
export const valueOf = (body, name) => body.getAll(name).sort().join(", ");

/** Whether a person has changed this field since the server drew it. */
export function edited(field) {
  if (field.matches("[type=checkbox], [type=radio]")) return field.checked !== field.defaultChecked;
  if (field.matches("select")) {
    const drawn = [...field.options].findIndex((option) => option.defaultSelected);
    return field.options.length > 0 && field.selectedIndex !== Math.max(drawn, 0);
  }
  return field.matches("input, textarea") && field.value !== field.defaultValue;
}

/** How long a control that has just appeared takes no press: longer than a double tap, or the gap between two letters. */
export const GUARD_MS = 600;
