// One study: its link, progress, results, raters and settings.

import { $, deleteButton, download, element, redraw } from "../dom.js";
import { call, post } from "../wire.js";
import { attempt, readSettings, settingFields, table, tell } from "./parts.js";
import { keepTyped } from "./typed.js";

const LOCAL =
  "This Inkfill serves only your own computer. For other raters, start it with --public and an owner’s password.";

let name, site, showMissing;
let withoutFlagged = false;
let latest = 0;
let plotAddress = "";

/** `onMissing` is called if the study does not exist, or turns out later to have been deleted. */
export function showReport(chosen, given, onMissing) {
  if (chosen !== name) withoutFlagged = false;
  [name, site, showMissing] = [chosen, given, onMissing];
  $("report").replaceChildren();
  return draw();
}

async function draw() {
  const turn = ++latest;
  const report = await call("studies/report", { name, without_flagged: withoutFlagged }).catch((error) => {
    if (error.code !== "no-study") throw error;
  });
  if (turn !== latest || $("report").hidden) return;
  if (!report) return showMissing();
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
      copyable("Link for Prolific", link + report.prolific_parameters),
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
      (report.progress.flagged > 0 || withoutFlagged) &&
      element("label", { class: "check" }, box, "Leave flagged raters out"),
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
  const ids = new Map(report.raters.map(({ rater, id }) => [rater, id]));
  const cells = ({ id, rater, token, excluded, checks_passed: passed, checks_failed: failed, ...rest }) => [
    id,
    rater,
    excluded ? "excluded" : rest.status.replaceAll("-", " "),
    [
      ...rest.flags.map((flag) => flag.replaceAll("-", " ")),
      ...(rest.same_browser_as ? [`same browser as ${ids.get(rest.same_browser_as)}`] : []),
    ].join(", "),
    `${rest.answered}`,
    rest.median_seconds?.toFixed(1) ?? "–",
    passed + failed ? `${passed} of ${passed + failed}` : "–",
    [
      token && button("Copy their link", () => copy(`${linkTo(report)}#${token}`), `link-${rater}`),
      " ",
      button(excluded ? "Count again" : "Exclude", () => change("exclude", { rater, excluded: !excluded }), rater),
    ],
  ];
  const columns = [
    "Id",
    "Pseudonym",
    "Status",
    "Flags and remarks",
    "Answered",
    "Median seconds",
    "Checks passed",
    "Actions",
  ];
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
  const remove = attempt(async () => {
    await call("studies/delete", { name });
    location.hash = "";
  });
  return card(
    "Settings",
    report.path && settingsForm(report),
    row(element("span", { class: "spacer quiet" }, "Deleting a study deletes its ratings too."), deleteButton(remove)),
  );
}

/** Changes that are not saved outlast a redraw and a reload, and are marked as unsaved. */
function settingsForm(report) {
  const onsubmit = attempt(async () => {
    const sent = JSON.stringify(typed.changes());
    const changes = Object.entries(readSettings(form)).filter(([setting]) => setting in typed.changes());
    await call("studies/adjust", { name, changes: Object.fromEntries(changes) });
    if (JSON.stringify(typed.changes()) === sent) typed.forget();
    await draw();
    tell("Saved.");
  });
  const save = element("button", { class: "outline", "data-key": "save" }, "Save the settings");
  const discard = button("Discard the changes", () => (typed.forget(), draw()));
  const unsaved = row(element("span", { class: "quiet", role: "status" }, "These changes are not saved yet."), discard);
  const form = element(
    "form",
    { class: "stack", onsubmit },
    settingFields(report.plan, ["checks"]),
    row(save, unsaved),
  );
  const typed = keepTyped(form, report.path);
  const mark = () => (unsaved.hidden = !Object.keys(typed.changes()).length);
  form.addEventListener("input", mark);
  typed.restore();
  mark();
  return form;
}
