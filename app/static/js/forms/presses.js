// What each form has sent since it was last idle. A press is { contents, left, texts, outcome }: see forms.js.
const byForm = new WeakMap();

export const pressesOf = (form) => byForm.get(form) ?? byForm.set(form, []).get(form);

/** A field's text, after any that was taken out of it to be sent and is not known to be saved. */
export function unsavedText(field) {
  const taken = pressesOf(field.form).map((press) => press.outcome !== "saved" && press.texts.get(field));
  return [...taken, field.value].filter(Boolean).join(field.matches("textarea") ? "\n\n" : " ");
}
