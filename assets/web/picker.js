// Choosing what to steer by: one attribute, or a blend with weights. An aim is "NAME:LABEL" or "NAME:LABEL=WEIGHT".

import { element } from "./dom.js";
import { emit, on } from "./draft.js";
import { call, site } from "./server.js";

// As in core/base/limits.py.
const MOST_AIMS = 6;
const MOST_WEIGHT = 5;

function parse(aim) {
  const [choice, weight = 1] = aim.split("=");
  const canonical = (name) =>
    name
      .trim()
      .toLowerCase()
      .replace(/[\s_-]+/g, "-");
  return { choice: choice.split(":").map(canonical).join(":"), weight: Number(weight) };
}

const labelOf = (choice) => choice.slice(choice.indexOf(":") + 1).replaceAll("-", " ");
const choicesOf = ({ name, labels }) => labels.map((label) => `${name}:${label}`);

/** "sentiment:very-negative=2" as "sentiment: very negative". */
export const nameOf = (aim) => `${aim.split(":")[0]}: ${labelOf(parse(aim).choice)}`;
export const isKnown = (aim) => site.attributes.some((attribute) => choicesOf(attribute).includes(parse(aim).choice));

/** The aims that can steer. One whose attribute was deleted stays in the draft, since it may be imported again. */
export const usable = (aims) => aims.filter((aim) => isKnown(aim) && parse(aim).weight);

/** What a sentence that meets the aims is said to be. */
export function wording(aims) {
  if (aims.length !== 1) return "like the blend";
  const { choice, weight } = parse(aims[0]);
  return `${weight < 0 ? "not " : ""}${labelOf(choice)}`;
}

export class Picker {
  #rows = [{ choice: "", weight: 1 }];
  #blending = false;

  /**
   * Takes over `select`, which lies in a `.picker` under its label's row. `plain` lists the `[value, text]` choices
   * that are no attribute, and `inherited()` gives the aims that a blend starts from when the choice is "".
   */
  constructor(select, { plain, onchange, inherited = () => [] }) {
    this.select = select;
    this.plain = new Map(plain);
    this.onchange = onchange;
    this.inherited = inherited;
    this.field = select.parentElement;
    this.adder = element("button", { type: "button", onclick: () => this.#add() });
    this.field.firstElementChild.append(this.adder);
    select.addEventListener("change", () => this.#choose(0, select.value));
    on("attributes", () => this.#draw());
  }

  get first() {
    return this.#rows[0].choice;
  }

  get aims() {
    const chosen = this.#rows.filter(({ choice }) => choice.includes(":"));
    return chosen.map(({ choice, weight }) => (weight === 1 ? choice : `${choice}=${weight}`));
  }

  /** `otherwise` is the plain choice to show when there are no aims. */
  show(aims, otherwise = "") {
    this.#rows = aims.length ? aims.map(parse) : [{ choice: otherwise, weight: 1 }];
    this.#blending = this.#rows.length > 1 || this.#rows[0].weight !== 1;
    this.#draw();
  }

  rename(value, text) {
    this.plain.set(value, text);
    if (!this.#blending) this.select.querySelector(`[value="${value}"]`)?.replaceChildren(text);
  }

  #choose(index, choice) {
    this.#rows[index].choice = choice;
    this.onchange();
  }

  #add() {
    if (!this.#blending && !this.aims.length) this.#rows = this.first ? [] : this.inherited().map(parse);
    if (this.#rows.length < MOST_AIMS) this.#rows.push({ choice: "", weight: 1 });
    this.#blending = true;
    this.#draw();
    this.field.lastElementChild.querySelector("select").focus();
  }

  #remove(index) {
    this.#rows.splice(index, 1);
    this.show(this.aims);
    this.select.focus();
    this.onchange();
  }

  #fill(select, choice) {
    const option = (value, text) => element("option", { value }, text);
    select.replaceChildren(
      ...(this.#blending ? [option("", "Choose…")] : [...this.plain].map((pair) => option(...pair))),
      ...(choice.includes(":") && !isKnown(choice) ? [option(choice, `${nameOf(choice)} (deleted)`)] : []),
      ...site.attributes.map((attribute) =>
        element(
          "optgroup",
          { label: attribute.name },
          choicesOf(attribute).map((each) => option(each, nameOf(each))),
        ),
      ),
    );
    select.value = choice;
    return select;
  }

  #drawRow(row, index) {
    const number = index + 1;
    const select =
      index === 0
        ? this.select
        : element("select", {
            "aria-label": `Attribute ${number}`,
            onchange: ({ target }) => this.#choose(index, target.value),
          });
    const direction = () => (row.weight > 0 ? "Towards" : row.weight < 0 ? "Away from" : "Ignore");
    const lead = element("span", {}, direction());
    const weigh = ({ target }) => {
      const typed = Number.isNaN(target.valueAsNumber) ? row.weight : Math.round(target.valueAsNumber * 100) / 100;
      target.value = row.weight = Math.min(Math.max(typed, -MOST_WEIGHT), MOST_WEIGHT);
      lead.textContent = direction();
      this.onchange();
    };
    return element(
      "div",
      { class: "row aim" },
      lead,
      this.#fill(select, row.choice),
      element("input", {
        type: "number",
        min: -MOST_WEIGHT,
        max: MOST_WEIGHT,
        step: 0.5,
        value: row.weight,
        "aria-label": `Weight ${number}`,
        title: "Its weight. A negative one steers away.",
        onchange: weigh,
      }),
      element(
        "button",
        { type: "button", "aria-label": `Remove attribute ${number}`, onclick: () => this.#remove(index) },
        "✕",
      ),
    );
  }

  #draw() {
    const focused = this.field.contains(document.activeElement) && document.activeElement !== this.adder;
    const parts = this.#blending
      ? this.#rows.map((row, index) => this.#drawRow(row, index))
      : [this.#fill(this.select, this.first)];
    // The first select may have just moved into a new row, so the old parts are looked up only now.
    for (const old of [...this.field.children].slice(1)) old.remove();
    this.field.append(...parts);
    this.field.classList.toggle("blending", this.#blending);
    this.adder.textContent = this.#blending ? "Add another" : "Blend…";
    this.adder.title = this.#blending ? "" : "Steer by several attributes, or away from one";
    this.adder.disabled = this.#rows.length >= MOST_AIMS;
    if (focused) this.select.focus();
  }
}

/** Attributes are made and deleted in other tabs, and on the command line. */
async function refresh() {
  const { attributes } = await call("site").catch(() => site);
  if (JSON.stringify(attributes) === JSON.stringify(site.attributes)) return;
  site.attributes = attributes;
  emit("attributes");
}

addEventListener("focus", refresh);
addEventListener("pageshow", ({ persisted }) => persisted && refresh());
