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

const keyOf = ({ words }) => words.join(" ");

/** Returns the name that was typed for this topic, or else for the one that shares most of its top words. */
function nameFor(topic, typed) {
  const shared = (key) => key.split(" ").filter((word) => topic.words.includes(word)).length;
  if (typed.has(keyOf(topic))) return typed.get(keyOf(topic));
  const [nearest] = [...typed.keys()].filter((key) => typed.get(key)).sort((one, other) => shared(other) - shared(one));
  return nearest && 2 * shared(nearest) > topic.words.length ? typed.get(nearest) : topic.name;
}

/**
 * `recount(number)` asks for another number of topics, and `create(names)` for the attribute. `typed` is a map in which
 * the view keeps the names that were typed, so that they outlast another search.
 */
export function topicsView({ topics, texts }, choice, typed, recount, create) {
  // Topics that have one name are merged, so a name is carried to only one topic unless it was typed for each.
  const names = topics.map((topic) => nameFor(topic, typed));
  const isCopy = (index) => !typed.has(keyOf(topics[index])) && names.indexOf(names[index]) < index;
  const unused = [...new Set(typed.values())].filter((name) => name && !names.includes(name));
  const fields = topics.map((topic, index) =>
    element("input", {
      value: isCopy(index) ? topic.name : names[index],
      oninput: ({ target }) => typed.set(keyOf(topic), target.value),
      "aria-label": `Name of topic ${index + 1}`,
      placeholder: "Left out",
      autocomplete: "off",
      // Enter would submit the form, which finds the topics again.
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
    unused.length
      ? element(
          "p",
          { class: "note", role: "status" },
          `No topic here matches what you named ${unused.map((name) => `“${name}”`).join(", ")}. `,
          "Go back to the earlier number of topics and your names return.",
        )
      : "",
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
