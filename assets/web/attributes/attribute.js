// One attribute: its accuracy, its telling words, a sentence to try, and its versions.

import { $, deleteButton, download, element, percent, plural, when } from "../dom.js";
import { shownLabel } from "../labels.js";
import { attempt, tell } from "../messages.js";
import { call, post, stream } from "../wire.js";
import { bar, differs, page, table } from "./page.js";
import { showReview } from "./review.js";

const KINDS = {
  examples: "Made from labelled examples",
  voice: "Made from pages in one voice: “like” sounds like them",
  keywords: "Made from keywords: “about” leans to their subject",
  topics: "Made from discovered topics",
  tone: "Made from model-written examples of a tone",
};
const ORIGINS = { shipped: "Came with Inkfill", created: "Created", imported: "Imported", retrained: "Retrained" };

let shown = null;
let drawn = null;
let trying = null;

function confusionTable(described) {
  const { confusion } = described;
  const labels = described.labels.map((label) => shownLabel(described, label));
  const total = (row) => row.reduce((sum, count) => sum + count, 0);
  const numbered = labels.join("").length > 48;
  const cell = (row, truth) => (count, answer) =>
    element(
      "td",
      {
        class: answer === truth ? "count right" : count ? "count" : "count none",
        style: `--strength: ${(0.4 * count) / (total(row) || 1)}`,
        title: `${labels[truth]}, taken for ${labels[answer]}`,
      },
      String(count),
    );
  return table(
    ["", ...labels.map((label, index) => (numbered ? String(index + 1) : label)), "Right"],
    confusion.map((row, truth) => [
      `${numbered ? `${truth + 1}. ` : ""}${labels[truth]}`,
      ...row.map(cell(row, truth)),
      total(row) ? percent(row[truth] / total(row)) : "–",
    ]),
  );
}

async function exportFile({ name, shipped }) {
  download(`${name}.safetensors`, await (await post("attributes/export", { name })).blob());
  if (!shipped) tell("The file holds the attribute's example texts. Share it only with those who may read them.");
}

async function remove(name) {
  await call("attributes/delete", { name });
  await page.open("");
  tell(`Deleted ${name}. Its edits and your verdicts are kept, in case you import it again.`);
}

function drawDescription(described) {
  const { name, version, kind, shipped, accuracy, guessing, held_out: heldOut, notes, lessons, taste } = described;
  drawn = described;
  $("title").textContent = name;
  $("origin").textContent = [
    `Version ${version}`,
    shipped ? "Comes with Inkfill" : KINDS[kind],
    lessons && `${plural(lessons, "sentence")} learnt from edits`,
    taste && "Has learnt a taste",
  ]
    .filter(Boolean)
    .join(" · ");
  $("warnings").replaceChildren(...notes.map((note) => element("p", { class: "note" }, note)));
  $("accuracy").replaceChildren(
    element("strong", {}, percent(accuracy)),
    ` right on ${plural(heldOut, "held-out example")}. `,
    element("span", { class: "quiet" }, `Always giving the commonest label scores ${percent(guessing)}.`),
  );
  const telling = described.labels.filter((label) => described.telling[label]?.length);
  $("words").hidden = !telling.length;
  $("telling").replaceChildren(
    ...telling.flatMap((label) => [
      element("dt", {}, shownLabel(described, label)),
      element("dd", {}, described.telling[label].join(", ")),
    ]),
  );
  $("confusion").replaceChildren(confusionTable(described));
  $("actions").replaceChildren(
    element("button", { onclick: attempt(() => exportFile(described)) }, "Export"),
    shipped ? "" : deleteButton(attempt(() => remove(name))),
  );
  trying?.abort();
  $("reading").replaceChildren();
}

function drawVersions(name, versions) {
  const live = versions.find((each) => each.live).version;
  const makeLive = async (version) => {
    await call("attributes/rollback", { name, version });
    await page.refresh();
    $("versions-title").focus();
    tell(`Version ${version} of ${name} is live.`);
  };
  $("versions").replaceChildren(
    ...versions.map(({ version, origin, created_at: time }) =>
      element(
        "li",
        {},
        element("span", {}, `Version ${version}`),
        element("span", { class: "quiet spacer" }, `${ORIGINS[origin]} · ${when(time)}`),
        version === live
          ? element("strong", {}, "Live")
          : element(
              "button",
              { class: "outline", onclick: attempt(() => makeLive(version)) },
              version < live ? `Roll back to ${version}` : `Go on to ${version}`,
            ),
      ),
    ),
  );
}

/** Shows one attribute. Passing null hides the view. `accepts` is given when it is worth retraining on that many. */
export async function showAttribute(name, accepts) {
  if (name !== shown) $("attribute").hidden = true;
  shown = name;
  if (name === null) return;
  const routes = page.owner ? ["describe", "versions", "review"] : ["describe"];
  const [described, versions, lessons] = await Promise.all(
    routes.map((route) => call(`attributes/${route}`, { name })),
  );
  if (name !== shown) return;
  if (differs($("attribute"), described)) drawDescription(described);
  if (page.owner && differs($("versions"), [name, versions])) drawVersions(name, versions);
  if (page.owner) showReview(described, lessons);
  $("due").hidden = !accepts;
  if (accepts) $("due-text").textContent = `It has ${plural(accepts, "new choice")} to learn from.`;
  $("attribute").hidden = false;
}

async function trySentence(event) {
  event.preventDefault();
  trying?.abort();
  const { signal } = (trying = new AbortController());
  const say = (text) => $("reading").replaceChildren(element("p", { class: "quiet" }, text));
  say("Reading…");
  try {
    for await (const { item, status } of stream("attributes/try", { name: shown, text: $("sentence").value }, signal)) {
      if (status) say(status);
      if (!item) continue;
      const likeliest = Object.entries(item)
        .sort(([, one], [, other]) => other - one)
        .slice(0, 6);
      const rows = likeliest.map(([label, share]) => [shownLabel(drawn, label), percent(share), bar(share)]);
      return $("reading").replaceChildren(table([], rows));
    }
  } catch (error) {
    if (!signal.aborted) say(error.message);
  }
}

$("try").addEventListener("submit", trySentence);
