// One study: its link, progress, results, raters and settings.

import { $, deleteButton, download, element, redraw } from "../dom.js";
import { call, post } from "../wire.js";
import { attempt, readSettings, settingFields, table, tell } from "./parts.js";

const PROLIFIC = "&PROLIFIC_PID={{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}";
const LOCAL =
  "This Inkfill serves only your own computer. For other raters, start it with --public and an owner’s password.";

let name, site;
let withoutFlagged = false;
let latest = 0;
let plotAddress = "";

export function showReport(chosen, given) {
  if (chosen !== name) withoutFlagged = false;
  [name, site] = [chosen, given];
  $("report").replaceChildren();
  return draw();
}

async function draw() {
  const turn = ++latest;
  const report = await call("studies/report", { name, without_flagged: withoutFlagged });
  if (turn !== latest) return;
  const plot = $("plot") ?? element("img", { id: "plot", alt: "The first table as a plot, with how the answers fell" });
  const cards = [
    overview(report),
    results(report, plot),
    methods(report),
    raters(report),
    data(report),
    settings(report),
  ];
  redraw($("report"), cards);
  if (!report.tables.length) return;
  const dark = document.body.classList.contains("dark");
  post("studies/plot", { name, without_flagged: withoutFlagged, dark })
    .then((answer) => answer.blob())
    .then(
      (image) => {
        if (turn !== latest) return;
        URL.revokeObjectURL(plotAddress);
        plot.src = plotAddress = URL.createObjectURL(image);
      },
      (error) => tell(error.message, true),
    );
}

matchMedia("(prefers-color-scheme: dark)").addEventListener(
  "change",
  attempt(() => name && !$("report").hidden && draw()),
);

const card = (heading, ...parts) => element("section", { class: "card" }, element("h3", {}, heading), ...parts);
const row = (...parts) => element("div", { class: "row wrap" }, ...parts);
const button = (label, action, key = label) =>
  element("button", { type: "button", class: "outline", "data-key": key, onclick: attempt(action) }, label);
const change = (route, body) => call(`studies/${route}`, { name, ...body }).then(draw);
const linkTo = (report) => new URL(`.${report.path}`, location.href).href;

async function copy(text) {
  if (!navigator.clipboard) return tell(`This page may not use the clipboard. Select and copy this: ${text}`);
  await navigator.clipboard.writeText(text);
  tell("Copied.");
}

function copyable(label, text) {
  const box = element("input", { readonly: "", value: text, onfocus: () => box.select() });
  const field = element("label", { class: "field" }, label, box);
  return element(
    "div",
    { class: "row link" },
    field,
    button("Copy", () => copy(text), label),
  );
}

function overview(report) {
  const { units, wanted, answered, raters_needed: needed } = report.progress;
  const link = report.path && linkTo(report);
  return element(
    "section",
    { class: "card" },
    row(
      element("h2", { tabindex: "-1" }, report.name),
      element("span", { class: "tag" }, report.status),
      element("span", { class: "spacer" }),
      link &&
        button(
          report.open ? "Close the study" : "Open the study",
          () => change("open", { open: !report.open }),
          "open",
        ),
      button("Refresh", draw),
    ),
    wanted && element("progress", { max: wanted, value: answered, "aria-label": `Judgements of the ${units}` }),
    element("p", {}, report.summary),
    link && [
      copyable("Link for raters", link),
      copyable("Link for Prolific", link + PROLIFIC),
      element(
        "p",
        { class: "quiet" },
        `It needs ${needed} or more raters in all. The completion code is ${report.plan.code}. `,
        !site.public && LOCAL,
      ),
    ],
  );
}

function results(report, plot) {
  const onchange = attempt(({ target }) => {
    withoutFlagged = target.checked;
    return draw();
  });
  const box = element("input", { type: "checkbox", checked: withoutFlagged, "data-key": "flagged", onchange });
  const [scores, ...others] = report.tables.map((each) => table(each));
  return card(
    "Results",
    !report.simulated &&
      report.progress.flagged > 0 &&
      element("label", { class: "check" }, box, "Leave flagged raters out"),
    !scores && !report.simulated && element("p", { class: "quiet" }, "There are no ratings to report yet."),
    report.notes.length > 0 &&
      element(
        "ul",
        { class: "notes" },
        report.notes.map((note) => element("li", {}, note)),
      ),
    scores && [scores, element("div", { class: "scrolls", tabindex: "0" }, plot), ...others],
  );
}

const methods = (report) =>
  report.methods &&
  card(
    "Methods",
    element("p", { class: "prose" }, report.methods),
    row(button("Copy the paragraph", () => copy(report.methods))),
  );

function raters(report) {
  const cells = ({ id, rater, token, excluded, checks_passed: passed, checks_failed: failed, ...rest }) => [
    id,
    rater,
    excluded ? "excluded" : rest.status,
    rest.flags.join(", ").replaceAll("-", " "),
    `${rest.answered}`,
    rest.median_seconds?.toFixed(1) ?? "–",
    passed + failed ? `${passed} of ${passed + failed}` : "–",
    [
      token && button("Copy their link", () => copy(`${linkTo(report)}#${token}`), `link-${rater}`),
      " ",
      button(excluded ? "Count again" : "Exclude", () => change("exclude", { rater, excluded: !excluded }), rater),
    ],
  ];
  const columns = ["Id", "Pseudonym", "Status", "Flags", "Answered", "Median seconds", "Checks passed", "Actions"];
  return (
    report.raters.length > 0 &&
    card(
      report.simulated ? "Simulated raters" : "Raters",
      element(
        "p",
        { class: "quiet" },
        "A flag changes nothing. Excluding a rater keeps their answers, leaves them out of the results, and gives their texts to others.",
      ),
      table({ columns, rows: report.raters.map(cells), names: 4 }, "Raters"),
    )
  );
}

function data(report) {
  const save = (label, kind, format) =>
    button(label, async () => {
      const file = await post("studies/export", { name, table: kind, format });
      download(`${report.name}-${report.simulated ? "simulated-" : ""}${kind}.${format}`, await file.blob());
    });
  const savePlot = async () => {
    const image = await post("studies/plot", { name, without_flagged: withoutFlagged });
    download(`${report.name}.svg`, await image.blob());
  };
  const offer = async () => tell((await call("studies/offer", { name })).message);
  return card(
    "Data",
    row(
      save("Ratings as CSV", "ratings", "csv"),
      save("Ratings as JSON Lines", "ratings", "jsonl"),
      save("Texts and seeds", "outputs", "jsonl"),
      save("Raters’ ids", "raters", "csv"),
      report.tables.length > 0 && button("Plot as SVG", savePlot),
    ),
    element("p", { class: "quiet" }, "Only the file of raters’ ids says who is behind a pseudonym."),
    report.design === "ratings" &&
      report.means.relevance &&
      row(
        button("Offer agreed texts to retraining", offer),
        element(
          "span",
          { class: "quiet" },
          "They wait for your review on the ",
          element("a", { href: "attributes" }, "Attributes page"),
          ".",
        ),
      ),
  );
}

function settings(report) {
  const onsubmit = attempt(async ({ target }) => {
    await change("adjust", { changes: readSettings(target) });
    tell("Saved.");
  });
  const remove = attempt(async () => {
    await call("studies/delete", { name });
    location.hash = "";
  });
  const save = element("button", { class: "outline", "data-key": "save" }, "Save the settings");
  return card(
    "Settings",
    report.path && element("form", { class: "stack", onsubmit }, settingFields(report.plan, ["checks"]), row(save)),
    row(element("span", { class: "spacer quiet" }, "Deleting a study deletes its ratings too."), deleteButton(remove)),
  );
}
