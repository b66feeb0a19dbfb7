// The Unmodified and Steered columns: the candidates for the passage in hand.

import { accept } from "./accept.js";
import { $, element, percent, plural, redraw } from "./dom.js";
import { active, draft, inHand, on, optionsOf, wordsOf } from "./draft.js";
import { busy } from "./jobs.js";
import { attempt } from "./messages.js";
import { COLUMNS, fillOf, isStale, notesOn, offered, resultOf, rewriting, tokensOf } from "./offers.js";
import { openPanel } from "./panel.js";
import { passageOf, weave } from "./passages.js";
import { decline } from "./requests.js";
import { attributes } from "./settings.js";
import { box, focusDraft } from "./sheet.js";
import { tokenView } from "./tokens.js";

const MEANINGS = {
  relevance: "How likely it is that the filled sentences have the attribute",
  fluency: "How natural the unsteered model finds the fills",
};

/** The card being typed over: `{key, ids, fills, original}`. The columns hold still meanwhile. */
let editing = null;
let drawn = "";

const idsOf = (blanks) => blanks.map((blank) => blank.id);
const oldWords = (blank) => blank.rewrite && element("del", {}, wordsOf(blank));

/** A listener that ignores the second click of a double click, which would land on the next passage. */
const once = (action) => attempt((event) => event.detail < 2 && action());

function candidates(column, passage) {
  const distinct = new Map();
  (resultOf(passage)?.[column] ?? []).forEach((scores, rank) => {
    const fills = passage.map((blank) => fillOf(blank, column, rank));
    const key = JSON.stringify(fills);
    const tokens = passage.map((blank, index) => tokensOf(blank, column, rank, fills[index]));
    if (fills.some(Boolean) && !distinct.has(key)) distinct.set(key, { fills, scores, tokens });
  });
  return [...distinct.values()];
}

function fillMark(blank, fill, column, key) {
  if (fill === undefined) return element("span", { class: "waiting" }, wordsOf(blank));
  const locked = optionsOf(blank).lock !== undefined;
  const open = () => openPanel(blank, { fill, column, opener: key });
  const mark = element(
    "mark",
    {
      role: "button",
      tabindex: 0,
      class: locked && "locked",
      title: locked ? "Locked. Click to unlock or change it." : "Click for alternatives",
      "data-key": key,
      onclick: open,
      onkeydown: (event) => {
        if (["Enter", " "].includes(event.key) && !event.ctrlKey && !event.metaKey) (event.preventDefault(), open());
      },
    },
    fill,
  );
  return [oldWords(blank), mark];
}

function scoreLine(scores) {
  return element(
    "span",
    { class: "scores" },
    Object.entries(MEANINGS).map(
      ([name, title]) =>
        scores[name] !== null && element("span", { title }, `${name} `, element("b", {}, percent(scores[name])), " "),
    ),
  );
}

function startEditing(key, passage, fills) {
  editing = { key, ids: idsOf(passage), fills: [...fills], original: fills };
  draw(true);
  $("columns").querySelector("textarea").select();
}

function stopEditing() {
  const { key } = editing;
  editing = null;
  draw(true);
  $("columns").querySelector(`[data-key="${key}-edit"]`)?.focus();
}

function editor(column, key, passage) {
  const finish = () => {
    const { ids, fills, original } = editing;
    accept(ids, fills, fills.every((fill, index) => fill === original[index]) ? column : "edited");
  };
  const onkeydown = attempt((event) => {
    if (event.isComposing || event.shiftKey || !["Enter", "Escape"].includes(event.key)) return;
    event.preventDefault();
    return event.key === "Enter" ? finish() : stopEditing();
  });
  const field = (blank, index) => [
    oldWords(blank),
    element(
      "textarea",
      {
        rows: 1,
        "aria-label": `Fill ${index + 1}`,
        oninput: (event) => (editing.fills[index] = event.target.value),
        onkeydown,
      },
      editing.fills[index],
    ),
  ];
  return [
    element("p", { class: "passage" }, weave(draft.text, passage, field)),
    element(
      "div",
      { class: "row" },
      element("span", { class: "spacer" }),
      element("button", { onclick: stopEditing }, "Cancel"),
      element("button", { class: "outline", "data-key": `${key}-accept`, onclick: once(finish) }, "Accept"),
    ),
  ];
}

function card(column, passage, { fills, scores, tokens }, rank) {
  const key = `${column}-${rank}`;
  const disabled = !fills.every(Boolean);
  const marks = (blank, index) => fillMark(blank, fills[index], column, `${key}-${index}`);
  const parts =
    editing?.key === key
      ? editor(column, key, passage)
      : [
          element("p", { class: "passage" }, weave(draft.text, passage, marks)),
          element(
            "div",
            { class: "row" },
            scoreLine(scores),
            element(
              "button",
              { disabled, "data-key": `${key}-edit`, onclick: () => startEditing(key, passage, fills) },
              "Edit",
            ),
            element(
              "button",
              {
                disabled,
                class: "outline",
                "data-key": `${key}-accept`,
                onclick: once(() => accept(idsOf(passage), fills, column)),
              },
              "Accept",
            ),
          ),
          tokenView(key, tokens),
        ];
  return element("article", { class: "card", "aria-label": `Candidate ${rank + 1}` }, parts);
}

function wholeColumn(column, passage) {
  const ready = active().filter((blank) => fillOf(blank, column, 0) !== undefined);
  if (passage.length === active().length || ready.length <= passage.length) return null;
  const onclick = once(() =>
    accept(
      idsOf(ready),
      ready.map((blank) => fillOf(blank, column, 0)),
      column,
    ),
  );
  return element(
    "button",
    { "data-key": `${column}-all`, onclick },
    `Take the best for all ${plural(ready.length, noun())}`,
  );
}

const noun = () => (rewriting() ? "change" : "blank");

function emptyHint(column, passage) {
  if (column === "steered" && !attributes().length) return "Choose an attribute to see fills that lean towards it.";
  if (busy() && passage.length) return "On its way…";
  if (active().some(offered)) return "Nothing for this blank yet. Fill the blanks again.";
  return column === "steered"
    ? "The same model, leaning towards the attribute."
    : "What the model would write by itself.";
}

function drawNavigator(passage) {
  const blanks = active();
  const scored = resultOf(passage)?.blanks.length ?? 0;
  const several = passage.length < blanks.length;
  $("navigator").hidden = !(several || rewriting());
  $("position").textContent = `${rewriting() ? "Change" : "Blank"} ${blanks.indexOf(inHand()) + 1} of ${blanks.length}`;
  $("previous").disabled = $("next").disabled = blanks.length < 2;
  $("scope").textContent = scored > passage.length && several ? `Scores are over ${plural(scored, noun())}` : "";
  $("discard").hidden = !rewriting();
  $("stale").hidden = !passage.some(isStale) || busy();
  const notes = notesOn(passage);
  if (notes.join("") !== $("notes").textContent) {
    $("notes").replaceChildren(...notes.map((note) => element("p", { class: "note" }, note)));
  }
}

function draw(always) {
  const passage = passageOf(draft.text, active(), inHand());
  drawNavigator(passage);
  if (editing && editing.ids.join() !== idsOf(passage).join()) editing = null;
  const lists = COLUMNS.map((column) => candidates(column, passage));
  // A card that is rebuilt between the press and the release of a button would swallow the click.
  const picture = JSON.stringify([
    lists,
    weave(draft.text, passage, (blank) => [blank.id, wordsOf(blank), optionsOf(blank).lock]),
    COLUMNS.map((column) => [emptyHint(column, passage), wholeColumn(column, passage)?.textContent]),
  ]);
  if (always !== true && (editing || picture === drawn)) return;
  drawn = editing ? "" : picture;
  COLUMNS.forEach((column, index) => {
    const cards = lists[index].map((candidate, rank) => card(column, passage, candidate, rank));
    const children = cards.length
      ? [...cards, wholeColumn(column, passage)]
      : [element("p", { class: "empty" }, emptyHint(column, passage))];
    redraw($(column).querySelector(".cards"), children, () => firstAccept(column) ?? box);
  });
}

const firstAccept = (column) => $(column).querySelector("[data-key$='-accept']:enabled");
export const focusCandidates = () => (firstAccept("steered") ?? firstAccept("unmodified"))?.focus();

$("columns").addEventListener("keydown", (event) => {
  const [, column, rank] = event.target.dataset.key?.match(/^(\w+)-(\d)-accept$/) ?? [];
  const key =
    column &&
    !event.altKey &&
    {
      ArrowUp: `${column}-${Number(rank) - 1}`,
      ArrowDown: `${column}-${Number(rank) + 1}`,
      ArrowLeft: `unmodified-${rank}`,
      ArrowRight: `steered-${rank}`,
    }[event.key];
  if (!key) return;
  event.preventDefault();
  $("columns").querySelector(`[data-key="${key}-accept"]`)?.focus();
});
$("discard").addEventListener("click", () => (decline(active()), focusDraft()));
on("text blanks hand options offers activity settings", draw);
