// What the list, the form and the report share: messages, files, tables and a study's settings.

import { $, element } from "../dom.js";

export function tell(text, error = false) {
  $("message").hidden = !text;
  $("message").classList.toggle("error", error);
  $("message").firstElementChild.textContent = text;
}

/** Makes a listener that ignores events while `action` is running, and shows its failure. */
export function attempt(action, fail = (message) => tell(message, true)) {
  let running = false;
  return async (event) => {
    if (event?.type === "submit") event.preventDefault();
    if (running) return;
    running = true;
    tell("");
    try {
      await action(event);
    } catch (error) {
      if (error.name !== "AbortError") fail(error.message);
    } finally {
      running = false;
    }
  };
}

export const upload = (file, mostBytes) =>
  new Promise((resolve, reject) => {
    if (file.size > mostBytes)
      throw new Error(`${file.name} is over ${mostBytes / 1e6} MB. Gzip it, or use the inkfill command.`);
    const reader = new FileReader();
    reader.onload = () => resolve({ name: file.name, data: String(reader.result).split(",")[1] ?? "" });
    reader.onerror = () => reject(new Error(`${file.name} could not be read. If it has changed, choose it again.`));
    reader.readAsDataURL(file);
  });

export const addressOf = (name) => `#${new URLSearchParams({ study: name })}`;

/** The first `names` columns are names, and the rest figures. */
export function table({ title = undefined, columns, rows, names }, label = title) {
  const row = (tag, cells) =>
    element(
      "tr",
      {},
      cells.map((cell, index) =>
        index < names
          ? element(tag, {}, element("div", { class: "name" }, cell))
          : element(tag, { class: "figure" }, cell),
      ),
    );
  return element(
    "div",
    { class: "scrolls", tabindex: "0", role: "region", "aria-label": label },
    element(
      "table",
      {},
      title && element("caption", {}, title),
      element("thead", {}, row("th", columns)),
      element(
        "tbody",
        {},
        rows.map((cells) => row("td", cells)),
      ),
    ),
  );
}

/** @type {Record<string, [string, object]>} Each setting's label, and the range of its field. */
const NUMBERS = {
  target: ["Raters for each text or pair", { min: 1 }],
  cap: ["Most for one rater", { min: 1 }],
  checks: ["Attention checks each", { min: 0 }],
  min_seconds: ["Flag if faster than, seconds", { min: 0, step: "any" }],
  hold_minutes: ["Reassign after, minutes", { min: 0, step: "any" }],
};

/** Builds the plan's fields that concern raters, except those in `fixed`. `readSettings` reads them back. */
export function settingFields(plan, fixed = []) {
  const field = (label, control) => element("label", { class: "field" }, label, control);
  const named = (name) => ({ name, "data-setting": "", "data-key": name });
  const input = (name, more) => element("input", { ...named(name), value: plan[name], ...more });
  const area = (name, rows) => element("textarea", { ...named(name), rows }, plan[name]);
  const folded = (summary, ...fields) =>
    element("details", {}, element("summary", {}, summary), element("div", {}, fields));
  const numbers = Object.entries(NUMBERS).filter(([name]) => !fixed.includes(name));
  return [
    element(
      "div",
      { class: "grid" },
      numbers.map(([name, [label, range]]) => field(label, input(name, { type: "number", required: "", ...range }))),
    ),
    field("Completion code, such as the one that Prolific gives you", input("code", { placeholder: "Random" })),
    folded(
      "Prolific’s other codes",
      field("For those whom a screening question rules out", input("screen_out_code")),
      field("For those who decline, or find the study full or closed", input("return_code")),
    ),
    folded(
      "What raters read",
      field("Title", input("title")),
      field("Consent. Add who you are, how to reach you, and what your ethics board requires.", area("consent", 7)),
      field("Instructions", area("instructions", 4)),
    ),
  ];
}

export const readSettings = (form) =>
  Object.fromEntries(
    [...form.querySelectorAll("[data-setting]")].map(({ name, type, value }) => [
      name,
      type === "number" ? Number(value) : value,
    ]),
  );
