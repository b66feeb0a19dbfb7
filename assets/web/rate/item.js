// One text or pair with its questions. A digit answers the current question and moves to the next.

import { element } from "../dom.js";

const WORDS = /\s+|\S+/g;

/** If two texts are mostly the same, marks the part between their common beginning and their common end. */
function marked(texts) {
  const [a, b] = texts.map((text) => text.match(WORDS));
  if (!b || texts[0] === texts[1]) return texts;
  const shorter = Math.min(a.length, b.length);
  let [start, end] = [0, 0];
  while (start < shorter && a[start] === b[start]) start++;
  while (start + end < shorter && a.at(-1 - end) === b.at(-1 - end)) end++;
  if (3 * (start + end) < shorter) return texts;
  return [a, b].map((words) => [
    words.slice(0, start).join(""),
    element("mark", {}, words.slice(start, words.length - end).join("")),
    words.slice(words.length - end).join(""),
  ]);
}

function passage(heading, text, kind = "") {
  const title = heading && element("h3", {}, heading);
  return element("section", { class: `card ${kind}` }, title, element("p", { class: "text", dir: "auto" }, text));
}

function questionSet({ criterion, prompt, options }, index, item) {
  const option = ([label, description], at) =>
    element(
      "label",
      {},
      element("input", {
        type: "radio",
        name: `q${index}`,
        value: at + 1,
        checked: item.choices?.[criterion] === at + 1,
      }),
      element("b", {}, `${at + 1}`),
      ` ${label}`,
      description && element("span", { class: "quiet" }, description),
    );
  const attribute = criterion === "relevance" && element("span", { class: "attribute" }, item.attribute);
  return element(
    "fieldset",
    { tabindex: "-1" },
    element("legend", {}, `${prompt} `, attribute),
    element("div", { class: "options" }, options.map(option)),
  );
}

/** Builds the form for one item. `actions` are the buttons below it, and the last of them submits the form. */
export function itemForm(item, allQuestions, actions) {
  const questions = allQuestions.filter(({ criterion }) => item.criteria.includes(criterion));
  const sets = questions.map((question, index) => questionSet(question, index, item));
  const texts = marked(item.texts).map((text, side) => passage(item.texts.length > 1 && `Text ${"AB"[side]}`, text));
  const context = item.context && element("div", { class: "texts" }, passage("Context", item.context, "context"));
  const shown = element("div", { class: "shown", tabindex: "-1" }, context, element("div", { class: "texts" }, texts));
  const keys = `Keys: 1 to ${questions[0].options.length} to answer, Enter to go on, Backspace to go back.`;
  const form = element(
    "form",
    { autocomplete: "off" },
    shown,
    sets,
    element(
      "div",
      { class: "actions" },
      actions.slice(0, -1),
      element("span", { class: "quiet keys" }, keys),
      actions.at(-1),
    ),
  );

  let current = 0;
  const moveTo = (index) => {
    current = index;
    sets.forEach((set, at) => set.classList.toggle("current", at === index));
  };
  moveTo(0);
  sets.forEach((set, index) => set.addEventListener("focusin", () => moveTo(index)));
  const chosen = (set) => Number(set.querySelector(":checked")?.value);
  const unanswered = () => sets.find((set) => !chosen(set));

  return {
    form,
    /** After the last question, the next digit answers the first again, so a mistake can be typed over. */
    press(digit) {
      const radio = sets[current].querySelector(`[value="${digit}"]`);
      if (!radio) return;
      radio.checked = true;
      if (sets[current + 1]) return sets[current + 1].focus();
      (unanswered() ?? actions.at(-1)).focus();
      if (!unanswered()) moveTo(0);
    },
    choices() {
      unanswered()?.focus();
      if (unanswered()) throw new Error("Please answer every question.");
      return Object.fromEntries(questions.map(({ criterion }, index) => [criterion, chosen(sets[index])]));
    },
    showRemarks() {
      sets.forEach((set, index) =>
        set.append(element("p", { class: "remark", role: "status" }, questions[index].practice)),
      );
    },
  };
}
