// One text or pair with its questions. A digit answers the current question and moves to the next.

import { element } from "../dom.js";
import { additions, differences } from "./marks.js";

const marked = (pieces) => pieces.map((piece, index) => (index % 2 ? element("mark", {}, piece) : piece));

function passage(heading, text, kind = "", more = null) {
  const title = heading && element("h3", {}, heading);
  const words = element("p", { class: "text", dir: "auto" }, text);
  return element("section", { class: `card ${kind}` }, title, words, more);
}

/** Returns the cards for an item, in rows: what the writer had and asked for, and then what is to be judged. */
function passages({ texts, context, draft, asked }) {
  const terms = asked?.flatMap(([heading, text]) => [element("dt", {}, heading), element("dd", {}, text)]);
  const request = terms?.length ? element("dl", {}, terms) : null;
  const judged = draft
    ? [passage("The suggestion, with its new words marked", marked(additions(draft, texts[0])))]
    : differences(texts).map((pieces, side) =>
        passage(texts.length > 1 && `Text ${"AB"[side]}`, marked(pieces), "", request),
      );
  const rows = [
    context && [passage("Context", context, "context")],
    draft && [passage("The draft", draft, "context", request)],
  ];
  return [...rows.filter(Boolean), judged].map((cards) => element("div", { class: "texts" }, cards));
}

/** Builds one question. `choice` is the number of the option to check, and `aside` follows the question's words. */
export function questionSet({ prompt, options }, index, choice, aside = null) {
  const option = ([label, description], at) =>
    element(
      "label",
      {},
      element("input", { type: "radio", name: `q${index}`, value: at + 1, checked: choice === at + 1 }),
      element("b", {}, `${at + 1}`),
      ` ${label}`,
      description && element("span", { class: "quiet" }, description),
    );
  return element(
    "fieldset",
    { tabindex: "-1" },
    element("legend", {}, `${prompt} `, aside),
    element("div", { class: "options" }, options.map(option)),
  );
}

/** Builds the form for one item. `actions` are the buttons below it, and the last of them submits the form. */
export function itemForm(item, allQuestions, actions) {
  const questions = allQuestions.filter(({ criterion }) => item.criteria.includes(criterion));
  const sets = questions.map((question, index) => {
    const attribute = question.criterion === "relevance" && element("span", { class: "attribute" }, item.attribute);
    return questionSet(question, index, item.choices?.[question.criterion], attribute);
  });
  const shown = element("div", { class: "shown", tabindex: "-1" }, passages(item));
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
  const choiceIn = (set) => Number(set.querySelector(":checked")?.value);
  const unanswered = () => sets.find((set) => !choiceIn(set));
  const chosen = () => Object.fromEntries(questions.map(({ criterion }, index) => [criterion, choiceIn(sets[index])]));

  return {
    form,
    chosen,
    /** After the last question, the next digit answers the first again, so a mistake can be typed over. */
    press(digit) {
      const radio = sets[current].querySelector(`[value="${digit}"]`);
      if (!radio) return;
      radio.click();
      if (sets[current + 1]) return sets[current + 1].focus();
      (unanswered() ?? actions.at(-1)).focus();
      if (!unanswered()) moveTo(0);
    },
    choices() {
      unanswered()?.focus();
      if (unanswered()) throw new Error("Please answer every question.");
      return chosen();
    },
    showRemarks() {
      sets.forEach((set, index) =>
        set.append(element("p", { class: "remark", role: "status" }, questions[index].practice)),
      );
    },
  };
}
