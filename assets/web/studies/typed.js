// Keeps what the owner has typed into a form in this browser, until it is saved or discarded.

import { kept } from "../wire.js";

const isChoice = ({ type }) => type === "checkbox" || type === "radio";
const keyOf = (control) => (isChoice(control) ? `${control.name}=${control.value}` : control.name);
const stateOf = (control) => (isChoice(control) ? control.checked : control.value);

/**
 * Remembers each control of `form` that the owner changes from the state that it has now.
 * Only changes are stored, so a setting that is changed elsewhere still shows its new value.
 */
export function keepTyped(form, name) {
  const key = `inkfill.studies.${name}`;
  const controls = () => [...form.elements].filter((control) => control.name && control.type !== "file");
  const initial = new Map(controls().map((control) => [keyOf(control), stateOf(control)]));
  const changes = () => JSON.parse(kept(key) ?? "{}");
  const store = () => {
    const changed = controls().filter((control) => stateOf(control) !== initial.get(keyOf(control)));
    const states = Object.fromEntries(changed.map((control) => [keyOf(control), stateOf(control)]));
    kept(key, changed.length ? JSON.stringify(states) : null);
  };
  form.oninput = form.onchange = store;
  return {
    changes,
    forget: () => kept(key, null),
    restore() {
      const states = changes();
      for (const control of controls().filter((each) => keyOf(each) in states)) {
        control[isChoice(control) ? "checked" : "value"] = states[keyOf(control)];
        if (control.closest("details")) control.closest("details").open = true;
      }
      store();
    },
  };
}
