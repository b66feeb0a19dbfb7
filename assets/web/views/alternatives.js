// The lists of alternatives for the blank in hand.

/** @import {Blank, Column, State} from "../state/model.js" */

import { $, element, morph } from "../dom.js";
import { accept, dismiss } from "../state/choosing.js";
import { idsOf, inHand, ofOrigin } from "../state/doc.js";
import { COLUMNS, perColumn } from "../state/model.js";
import { alternatives, staleness } from "../state/offers.js";
import { sections } from "../state/passages.js";
import { setOptions } from "../state/writing.js";
import { act, state } from "../store.js";
import { guarded } from "../work/jobs.js";
import { more, refill, refreshBlank } from "../work/suggesting.js";
import { look, pointsAt, previewing } from "./attention.js";
import { focusDraft, reveal, revealHand } from "./sheet.js";

const TITLES = { unmodified: "Unmodified", steered: "Steered" };
const area = $("alternatives");

let listed = { id: null, picks: perColumn(() => []) };

const buttonsOf = (column) => [...area.querySelectorAll(`.${column} .words`)];

/** Focuses these words if they are listed, or else the best alternative. With none, More is the next thing to press. */
export function focusAlternative({ column = undefined, fill = undefined } = {}) {
  const named = column && buttonsOf(column).find((button) => button.textContent === fill);
  (named ?? buttonsOf("steered")[0] ?? buttonsOf("unmodified")[0] ?? $("more")).focus();
}

/** Puts words in the blank in hand, and fills its neighbours again around them. */
export async function take(words) {
  const blank = inHand(state.doc);
  const fill = words.fill.trim();
  if (!fill) throw new Error("Type some words first, or choose an alternative.");
  const among = (column) => listed.picks[column].findIndex((pick) => pick.fill === fill);
  const column = words.column ?? COLUMNS.findLast((name) => among(name) >= 0) ?? null;
  const pick = column
    ? listed.picks[column][among(column)]
    : { id: blank.id, fill, offer: state.offers[blank.id]?.[0] };
  const near = idsOf(
    sections(state.doc.text, ofOrigin(state.doc, blank.origin)).find((group) => group.includes(blank)),
  );
  act(accept, { column, rank: column && among(column), picks: [pick] });
  afterChoice();
  await refill(state.doc.blanks.filter(({ id }) => near.includes(id)));
}

/** The panel has moved on to the next blank, or closed. */
export function afterChoice() {
  if (state.panel) return (revealHand(), focusAlternative());
  reveal(state.placed[0]?.start);
  if (matchMedia("(hover: hover)").matches) focusDraft();
}

export function toggleLock(words) {
  const { id, options } = inHand(state.doc);
  const fill = words.trim();
  if (!fill && options.lock === undefined) throw new Error("Type or choose the words to lock.");
  act(setOptions, id, { lock: options.lock === fill || !fill ? undefined : fill });
  return refreshBlank(id);
}

function dismissAt(column, rank) {
  const pick = listed.picks[column][rank];
  act(dismiss, pick, { column, rank });
  const buttons = buttonsOf(column);
  focusAlternative({ column, fill: (buttons[rank] ?? buttons.at(-1))?.textContent });
  return refreshBlank(pick.id);
}

function onKey(event, { id, fill }, column, rank) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const move = (to, index) => () => buttonsOf(to)[index]?.focus();
  const action = {
    arrowup: move(column, rank - 1),
    arrowdown: move(column, rank + 1),
    arrowleft: move("unmodified", 0),
    arrowright: move("steered", 0),
    e: () => (($("own-words").value = fill), $("own-words").focus(), $("own-words").select()),
    l: () => toggleLock(fill),
    d: () => dismissAt(column, rank),
    m: () => more(id),
    "-": () => more(id, "shorter", fill),
    "+": () => more(id, "longer", fill),
  }[{ "=": "+", Delete: "d" }[event.key] ?? event.key.toLowerCase()];
  if (!action) return;
  event.preventDefault();
  guarded(action)();
}

function row(blank, pick, column, rank) {
  const { fill } = pick;
  const locked = blank.options.lock === fill;
  const doubts = pick.candidate?.doubts.map((doubt) => doubt.message).join(" ");
  const button = (label, attributes, action) => element("button", { ...attributes, onclick: guarded(action) }, label);
  const lock = { "aria-label": `Lock ${fill}`, "aria-pressed": String(locked), title: "Keep it in every candidate" };
  const drop = { "aria-label": `Dismiss ${fill}`, title: "Never offer this here again" };
  return element(
    "li",
    { "data-key": fill, onlook: previewing([pick]), onkeydown: (event) => onKey(event, pick, column, rank) },
    button(fill, { class: doubts ? "words doubt" : "words", title: doubts || "Take it" }, () => take({ fill, column })),
    button(locked ? "Locked" : "Lock", lock, () => toggleLock(fill)),
    button("✕", drop, () => dismissAt(column, rank)),
  );
}

/** Under the pointer a list only grows at its end. Elsewhere it is new, except that the words in focus stay in it. */
function steady(blank, column, picks) {
  const before = listed.id === blank.id ? listed.picks[column] : [];
  const staying = before.filter(({ fill }) => !blank.options.dismissed?.includes(fill));
  const lacking = (list) => (pick) => !list.some(({ fill }) => fill === pick.fill);
  if (pointsAt(area)) return [...staying, ...picks.filter(lacking(staying))];
  const focused = /** @type {HTMLElement} */ (document.activeElement.closest(`#alternatives .${column} li`))?.dataset
    .key;
  return [...staying.filter((pick) => pick.fill === focused).filter(lacking(picks)), ...picks];
}

/** @type {(state: State, blank: Blank) => void} */
export function drawAlternatives(state, blank) {
  const picks = perColumn((column) => steady(blank, column, alternatives(state, blank, column)));
  const renewed = COLUMNS.some((column) => picks[column][0]?.fill !== listed.picks[column][0]?.fill);
  listed = { id: blank.id, picks };
  const earlier = staleness(state, blank) === "settings" ? ", from earlier settings" : "";
  const groups = COLUMNS.filter((column) => picks[column].length).map((column) =>
    element(
      "div",
      { class: column, "data-key": column },
      element("h3", {}, `${TITLES[column]} (${picks[column].length}${earlier})`),
      element(
        "ul",
        { "aria-label": `${TITLES[column]} alternatives` },
        picks[column].map((pick, rank) => row(blank, pick, column, rank)),
      ),
    ),
  );
  morph(
    area,
    groups.length ? groups : [element("p", { class: "quiet" }, "No suggestions for this blank yet. Press More.")],
  );
  // New alternatives come first, so the lists show their start.
  if (renewed && !pointsAt(area)) for (const list of [area, ...area.querySelectorAll("ul")]) list.scrollTop = 0;
  look();
}
