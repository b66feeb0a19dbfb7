// The owner's report of what writers do with suggestions.

import { $, element, percent, plural } from "../dom.js";
import { call } from "../wire.js";
import { differs, table } from "./page.js";

const TABLES = {
  all: { title: "Overall" },
  column: { title: "By column", about: "A column is passed over when nothing in it was used." },
  rank: { title: "By rank", about: "A row is one place in a column. A dismissed suggestion counts as passed over." },
  model: { title: "By model" },
  attribute: { title: "By attribute", about: "A blend counts under each of its attributes." },
  version: {
    title: "By version",
    about: "Versions were live at different times, so the writers and their drafts may differ too.",
  },
};

let wanted = false;

const rateCell = ({ count, share, low, high }) =>
  element(
    "td",
    { title: plural(count, "time") },
    `${percent(share)} `,
    element("span", { class: "quiet" }, `${Math.round(low * 100)}–${Math.round(high * 100)}`),
  );

function section(key, rows) {
  const { title, about } = TABLES[key];
  const columns = rows[0].first
    ? ["", "Choices", "Taken as it was", "Edited", "Passed over", "First one taken"]
    : ["", "Times shown", "Taken as it was", "Edited", "Passed over"];
  const cells = rows.map(({ name, choices, taken, edited, passed, first }) => [
    name,
    choices.toLocaleString("en"),
    ...[taken, edited, passed, first].filter(Boolean).map(rateCell),
  ]);
  return element(
    "section",
    {},
    element("h2", {}, title),
    about && element("p", { class: "quiet" }, about),
    element("div", { class: "scrolls", tabindex: 0, role: "group", "aria-label": title }, table(columns, cells)),
  );
}

function view({ choices, dismissals, writers, findings, tables }) {
  const privacy = "Choices are counted without their text, and on a public server only with the writer's consent.";
  if (!choices) return [element("p", {}, `Nobody has taken or passed over a suggestion in the editor yet. ${privacy}`)];
  return [
    element(
      "p",
      { class: "quiet" },
      `${plural(choices, "choice")} and ${plural(dismissals, "dismissal")}, by ${plural(writers, "writer")}. `,
      `${privacy} Each share is followed by its 95% interval.`,
    ),
    ...findings.map((finding) => element("p", { class: "note good" }, finding)),
    ...Object.keys(TABLES)
      .filter((key) => tables[key].length)
      .map((key) => section(key, tables[key])),
  ];
}

export async function showChoices(shown) {
  wanted = shown;
  if (shown) {
    const report = await call("attributes/choices");
    if (differs($("usage"), report)) $("usage").replaceChildren(...view(report));
  }
  $("choices").hidden = !wanted;
}
