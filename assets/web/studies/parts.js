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
      cells.map((cell, index) => element(tag, { class: index >= names && "figure" }, cell)),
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

const NUMBERS = {
  target: "Raters for each text or pair",
  cap: "Most for one rater",
  checks: "Attention checks each",
  min_seconds: "Flag if faster than, seconds",
  hold_minutes: "Reassign after, minutes",
};

/** Builds the plan's fields that concern raters, except those in `fixed`. `readSettings` reads them back. */
export function settingFields(plan, fixed = []) {
  const field = (label, control) => element("label", { class: "field" }, label, control);
  const input = (name, more) => element("input", { name, value: plan[name], "data-setting": "", ...more });
  const area = (name, rows) => element("textarea", { name, rows, "data-setting": "" }, plan[name]);
  const numbers = Object.entries(NUMBERS).filter(([name]) => !fixed.includes(name));
  return [
    element(
      "div",
      { class: "grid" },
      numbers.map(([name, label]) =>
        field(label, input(name, { type: "number", min: "0", step: "any", required: "" })),
      ),
    ),
    field("Completion code, such as the one that Prolific gives you", input("code", { placeholder: "Random" })),
    element(
      "details",
      {},
      element("summary", {}, "What raters read"),
      element(
        "div",
        {},
        field("Title", input("title")),
        field("Consent. Add who you are, how to reach you, and what your ethics board requires.", area("consent", 7)),
        field("Instructions", area("instructions", 4)),
      ),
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
