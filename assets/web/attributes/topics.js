// Discovered topics: how their number was chosen, and a name for each.

import { element, plural } from "../dom.js";
import { bar, table } from "./page.js";

const scoreOf = ({ coherence, diversity }) => diversity * (1 + coherence);

function choiceView({ trials, best }, count, recount) {
  const scores = trials.map(scoreOf);
  const [low, high] = [Math.min(...scores), Math.max(...scores)];
  const rows = trials.map((trial, index) => [
    `${trial.topics}${trial.topics === best ? " (best)" : ""}`,
    ...[trial.coherence, trial.diversity, scores[index]].map((figure) => figure.toFixed(3)),
    bar(high > low ? 0.05 + (0.95 * (scores[index] - low)) / (high - low) : 1),
    trial.topics === count
      ? element("strong", {}, "Shown")
      : element("button", { type: "button", onclick: () => recount(trial.topics) }, `Use ${trial.topics}`),
  ]);
  return element(
    "details",
    {},
    element(
      "summary",
      {},
      `${best} topics scored best, of ${trials[0].topics} to ${trials.at(-1).topics}. See why, or use another number`,
    ),
    element(
      "p",
      { class: "quiet" },
      "Coherence (NPMI, from −1 to 1) is how often a topic's words occur together. Diversity (inverted RBO, from 0 to 1) ",
      "is how far the topics' words differ. The score is diversity × (1 + coherence); bars run from the lowest to the highest.",
    ),
    element("div", { class: "scrolls" }, table(["Topics", "Coherence", "Diversity", "Score", "", ""], rows)),
  );
}

/** `recount(number)` asks for another number of topics, and `create(names)` for the attribute. */
export function topicsView({ topics, texts }, choice, recount, create) {
  const fields = topics.map(({ name }, index) =>
    element("input", {
      value: name,
      "aria-label": `Name of topic ${index + 1}`,
      placeholder: "Left out",
      autocomplete: "off",
      // Enter would submit the form, which finds the topics again and loses their names.
      onkeydown: (event) => {
        if (event.key === "Enter" && !event.isComposing)
          (event.preventDefault(), (fields[index + 1] ?? button).focus());
      },
    }),
  );
  const button = element(
    "button",
    {
      type: "button",
      class: "primary",
      onclick: () => create(fields.map((field) => field.value)),
    },
    "Make them an attribute",
  );
  return [
    element("h2", { tabindex: -1 }, `${plural(topics.length, "topic")} in ${plural(texts.length, "text")}`),
    choiceView(choice, topics.length, recount),
    element(
      "p",
      { class: "quiet" },
      "Rename them as you like. Give two the same name to merge them, or clear a name to leave that topic out.",
    ),
    element(
      "ul",
      { class: "list topics" },
      topics.map(({ words, size, samples }, index) =>
        element(
          "li",
          {},
          fields[index],
          element(
            "div",
            {},
            element("p", {}, words.join(", ")),
            element(
              "details",
              {},
              element("summary", {}, `${plural(size, "text")}, such as…`),
              samples.map((sample) => element("p", { class: "passage" }, sample)),
            ),
          ),
        ),
      ),
    ),
    button,
  ];
}
