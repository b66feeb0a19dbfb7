// The accepted sentences that asked for an attribute, the owner's verdicts on them, and retraining.

import { $, element, plural, redraw } from "../dom.js";
import { shownLabel } from "../labels.js";
import { attempt, tell } from "../messages.js";
import { call } from "../wire.js";
import { differs, exactPercent, page, runJob, table } from "./page.js";

const AT_ONCE = 10;
const MORE = 50;
const FILTERS = { all: () => true, counting: (lesson) => lesson.label, others: (lesson) => !lesson.label };

/** Maps an attribute's name to the outcome of its last retraining. */
const outcomes = new Map();
/** The sentences just judged. They stay in view though the filter no longer fits them. */
const judged = new Set();
let attribute = {};
let lessons = [];
let most = AT_ONCE;

async function judge(route, lesson, extra = {}) {
  judged.add(lesson);
  try {
    await call(`attributes/${route}`, { name: attribute.name, lesson, ...extra });
  } catch (error) {
    differs($("lessons"), null); // This forces a redraw, which puts the menu back to what is stored.
    throw error;
  } finally {
    await page.refresh();
  }
}

function row({ id, text, asked, label, reason, reviewed }) {
  const option = (value, words) => element("option", { value, selected: value === (label ?? "") }, words);
  const onchange = attempt(({ target: { value } }) =>
    value ? judge("relabel", id, { label: value }) : judge("exclude", id),
  );
  const action = (words, route) =>
    element("button", { "data-key": `${id}-action`, onclick: attempt(() => judge(route, id)) }, words);
  return element(
    "li",
    { class: label ? "counts" : "" },
    element("p", { class: "passage" }, text),
    element("span", { class: "quiet spacer" }, `Asked for ${shownLabel(attribute, asked)}. ${reason}`),
    element(
      "select",
      { "aria-label": `Label of: ${text.slice(0, 80)}`, "data-key": id, onchange },
      option("", "Does not count"),
      attribute.labels.map((each) => option(each, `Counts as ${shownLabel(attribute, each)}`)),
    ),
    element("span", { class: "verdict" }, reviewed ? action("Undo", "reset") : action("Exclude", "exclude")),
  );
}

function drawLessons() {
  const chosen = lessons.filter((lesson) => judged.has(lesson.id) || FILTERS[$("filter").value](lesson));
  const counting = lessons.filter(FILTERS.counting).length;
  $("counting").textContent = lessons.length
    ? `Counting ${counting.toLocaleString("en")} of ${plural(lessons.length, "sentence")}`
    : "";
  $("filter").hidden = !lessons.length;
  $("older").hidden = chosen.length <= most;
  if (!differs($("lessons"), [attribute.name, attribute.labels, lessons.length, chosen.slice(0, most)])) return;
  const none = lessons.length
    ? "There are none of those."
    : `Steer with ${attribute.name} in the editor. What you accept appears here.`;
  const rows = chosen.length ? chosen.slice(0, most).map(row) : [element("li", { class: "quiet" }, none)];
  const focused = document.activeElement.getAttribute("data-key")?.replace("-action", "");
  redraw($("lessons"), rows, () => $("lessons").querySelector(`[data-key="${focused}"]`));
}

function drawOutcome() {
  const last = outcomes.get(attribute.name);
  const outcome = last?.version === attribute.version ? last : null;
  if (!differs($("outcome"), outcome)) return;
  $("outcome").replaceChildren();
  if (!outcome) return;
  const { accepted, version, reason } = outcome;
  const rows = [
    ["Original examples", outcome.old],
    ["New examples", outcome.new],
    ["New choices", outcome.choices],
  ]
    .filter(([, change]) => change)
    .map(([name, { examples, before, after }]) => [
      name,
      examples.toLocaleString("en"),
      exactPercent(before),
      exactPercent(after),
    ]);
  $("outcome").append(
    element(
      "div",
      { class: accepted ? "note good" : "note" },
      element(
        "p",
        {},
        element(
          "strong",
          {},
          accepted ? `Version ${version} is live. ` : `Retraining was refused, and version ${version} stays live. `,
        ),
        reason,
      ),
      rows.length &&
        element("div", { class: "scrolls" }, table(["Held-out accuracy", "Examples", "Before", "After"], rows)),
    ),
  );
}

function startOver() {
  most = AT_ONCE;
  judged.clear();
}

export function showReview(described, found) {
  if (described.name !== attribute.name) startOver();
  [attribute, lessons] = [described, found];
  drawLessons();
  drawOutcome();
}

async function retrain({ detail }) {
  if (detail > 1) return; // This is the second click of a double click.
  const { name } = attribute;
  outcomes.delete(name);
  drawOutcome();
  try {
    outcomes.set(name, await runJob(`Retraining ${name}.`, "attributes/retrain", { name }));
    if (!$("outcome").checkVisibility() || name !== attribute.name)
      tell(`The retraining of ${name} has ended. Its page has the result.`);
  } finally {
    await page.refresh();
  }
}

$("retrain").addEventListener("click", attempt(retrain));
$("retrain-now").addEventListener("click", () => {
  $("retrain").focus();
  $("retrain").click();
});
$("filter").addEventListener("change", () => (startOver(), drawLessons()));
$("older").addEventListener("click", () => {
  most += MORE;
  drawLessons();
  $("lessons").children[most - MORE].querySelector("select").focus();
});
