// Choosing what to steer by: one attribute, a tone in the writer's own words, or a blend with weights.

import { element, morph, setValue } from "../dom.js";
import { isTone, lookUp, nameOf, parseAim, TONE, usable } from "../state/settings.js";
import { state } from "../store.js";
import { makeAttribute } from "../work/careful.js";
import { guarded } from "../work/jobs.js";

const isOwnWords = ({ choice }) => isTone(state.site, choice);
const option = (value, text) => element("option", { value, "data-key": value }, text);

function rowOf(aim) {
  const { choice, weight } = parseAim(aim);
  const known = lookUp(state.site, aim);
  return { choice: known ? `${known.attribute.name}:${known.label}` : choice, weight };
}

export class Picker {
  /** Rows that are not yet filled in are here and not in the state. */
  #rows = [{ choice: "", weight: 1 }];
  #blending = false;
  #shown = "";
  #owner = null;
  #arrowed = false;

  /**
   * Draws itself in `field`. `use` has the `id` and `label` of the first list, and these functions.
   * `plain()` maps the values that are no attribute to their names, and `inherited()` gives
   * the aims that a blend starts from when the choice is "". `oninput(aims, firstChoice, field)` reports every change,
   * and `onsettle()` follows when the writer has finished making it.
   */
  constructor(field, use) {
    this.field = field;
    this.use = use;
    field.addEventListener("keydown", ({ key }) => (this.#arrowed = key.startsWith("Arrow")));
    field.addEventListener("pointerdown", () => (this.#arrowed = false));
  }

  get #aims() {
    const chosen = this.#rows.filter(({ choice }) => choice.includes(":") && choice.trim() !== TONE);
    return chosen.map(({ choice, weight }) => choice.trim() + (weight === 1 ? "" : `=${weight}`));
  }

  /** `otherwise` is the plain choice to show when there are no aims. `owner` is whose aims they are. */
  show(aims, otherwise, owner) {
    const shown = JSON.stringify([owner, aims]);
    if (shown !== this.#shown || (!aims.length && !this.#blending && !isOwnWords(this.#rows[0]))) {
      this.#rows = aims.length ? aims.map(rowOf) : [{ choice: otherwise, weight: 1 }];
      this.#blending = this.#rows.length > 1 || this.#rows[0].weight !== 1;
    }
    [this.#shown, this.#owner] = [shown, owner];
    this.#draw();
  }

  #report({ settled = true, field = undefined } = {}) {
    this.#shown = JSON.stringify([this.#owner, this.#aims]);
    this.use.oninput(this.#aims, this.#rows[0].choice, field);
    this.#draw();
    if (settled) this.use.onsettle();
  }

  #choose(index, choice) {
    this.#rows[index].choice = choice;
    if (choice !== TONE) return this.#report();
    this.#report({ settled: false, field: "tone" });
    // Someone who is passing this choice with the arrow keys is not taken out of the list.
    if (!this.#arrowed) this.field.querySelector(`[data-key="tone ${index}"] input`).focus();
  }

  #add() {
    if (!this.#blending && !this.#aims.length)
      this.#rows = this.#rows[0].choice ? [] : (this.use.inherited?.() ?? []).map(rowOf);
    if (this.#rows.length < state.site.limits.aims) this.#rows.push({ choice: "", weight: 1 });
    this.#blending = true;
    this.#draw();
    [...this.field.querySelectorAll("select")].at(-1).focus();
  }

  #remove(index) {
    this.#rows.splice(index, 1);
    if (!this.#rows.length) this.#rows.push({ choice: "", weight: 1 });
    this.#blending = this.#rows.length > 1 || this.#rows[0].weight !== 1;
    this.field.querySelector("select").focus();
    this.#report();
  }

  #weigh(row, input) {
    const most = state.site.limits.weight;
    const typed = Number.isNaN(input.valueAsNumber) ? row.weight : Math.round(input.valueAsNumber * 100) / 100;
    row.weight = Math.min(Math.max(typed, -most), most);
    input.value = row.weight;
    this.#report();
  }

  #select(row, index) {
    const { site } = state;
    const gone = row.choice.includes(":") && !isOwnWords(row) && !lookUp(site, row.choice);
    return element(
      "select",
      {
        ...(index ? { "aria-label": `Attribute ${index + 1}` } : { id: this.use.id }),
        onchange: ({ target }) => this.#choose(index, target.value),
      },
      Object.entries(this.#blending ? { "": "Choose…" } : this.use.plain()).map(([value, text]) => option(value, text)),
      option(TONE, "Any tone, in your words…"),
      gone && option(row.choice, `${nameOf(site, row.choice)} (deleted)`),
      site.attributes.map(({ name, labels }) =>
        element(
          "optgroup",
          { label: name, "data-key": name },
          labels.map((label) => option(`${name}:${label}`, nameOf(site, `${name}:${label}`))),
        ),
      ),
    );
  }

  #drawRow(row, index) {
    const most = state.site.limits.weight;
    const weight = {
      ...{ type: "number", min: -most, max: most, step: 0.5, title: "Its weight. A negative one steers away." },
      "aria-label": `Weight ${index + 1}`,
      onchange: ({ target }) => this.#weigh(row, target),
    };
    const remove = {
      type: "button",
      "aria-label": `Remove attribute ${index + 1}`,
      onclick: () => this.#remove(index),
    };
    return element(
      "div",
      { class: "row aim", "data-key": `aim ${index}` },
      this.#blending && element("span", {}, row.weight > 0 ? "Towards" : row.weight < 0 ? "Away from" : "Ignore"),
      this.#select(row, index),
      this.#blending && [element("input", weight), element("button", remove, "✕")],
    );
  }

  #drawTone(row, index) {
    const aim = row.choice.trim();
    const ready = aim !== TONE && usable(state, [aim]).length && !state.jobs.tone;
    const words = {
      "aria-label": index ? `Tone ${index + 1}` : "Tone",
      placeholder: "dry and understated",
      autocomplete: "off",
      maxlength: state.site.limits.term - `${TONE}=-0.25`.length,
      oninput: ({ target }) => {
        // An equals sign would be read as a weight.
        row.choice = TONE + target.value.replaceAll("=", " ");
        this.#report({ settled: false, field: "tone" });
      },
      onchange: () => this.use.onsettle(),
    };
    const make = {
      type: "button",
      "aria-disabled": !ready && "true",
      title: "The model writes examples of this tone, and Inkfill learns to score it like any other attribute",
      onclick: ready && guarded(() => makeAttribute(aim)),
    };
    const parts = [element("input", words), element("button", make, "Make it an attribute")];
    return element("div", { class: "row aim tone", "data-key": `tone ${index}` }, parts);
  }

  #draw() {
    const adder = {
      type: "button",
      title: !this.#blending && "Steer by several attributes, or away from one",
      disabled: this.#rows.length >= state.site.limits.aims,
      onclick: () => this.#add(),
    };
    const heading = [
      element("label", { for: this.use.id }, this.use.label),
      element("button", adder, this.#blending ? "Add another" : "Blend…"),
    ];
    morph(this.field, [
      element("div", { class: "row" }, heading),
      ...this.#rows.flatMap((row, index) => [this.#drawRow(row, index), isOwnWords(row) && this.#drawTone(row, index)]),
    ]);
    this.#rows.forEach((row, index) => {
      const find = (key, tag) => this.field.querySelector(`[data-key="${key} ${index}"] ${tag}`);
      const fill = (input, value) => input && input !== document.activeElement && setValue(input, value);
      setValue(find("aim", "select"), isOwnWords(row) ? TONE : row.choice);
      fill(find("aim", "input"), row.weight);
      fill(find("tone", "input"), row.choice.slice(TONE.length));
    });
    this.field.classList.toggle("wide", this.#blending || this.#rows.some(isOwnWords));
  }
}
