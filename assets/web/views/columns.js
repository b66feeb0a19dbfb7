// The Unmodified and Steered columns: the candidates for the passage in hand.
//
// Cards never change under the pointer or the keyboard's focus. What arrives meanwhile waits behind a button.

/** @import {State} from "../state/model.js" */

import { $, element, morph, plural, setText } from "../dom.js";
import { discard, editingKey } from "../state/choosing.js";
import { blankOf, idsOf, inHand, ofOrigin, passageInHand } from "../state/doc.js";
import { COLUMNS, NOUNS, perColumn } from "../state/model.js";
import { bestOfAll, cardsOf, notesOn, numberOf, offerFor, staleness } from "../state/offers.js";
import { isTone, nameOf, requestSettings } from "../state/settings.js";
import { act, state, watch } from "../store.js";
import { attends, look, onAttention, previewing } from "./attention.js";
import { acceptButton, acceptCard, drawCard, drawEmptyCard } from "./card.js";
import { focusDraft } from "./sheet.js";

const results = $("results");

/** What is on the page, and how many moves the writer had made when it was put there. */
let [shown, shownAt] = [null, -1];
/** Whether the writer has asked for new candidates since their attention came here. The first to arrive then show. */
let asked = false;

function staleNote(state, passage) {
  const blank = passage.find((each) => staleness(state, each) === "settings");
  if (!blank) {
    const changed = passage.some((each) => staleness(state, each));
    return changed ? "You have changed the text since these were suggested. Accepting one keeps your changes." : "";
  }
  const { attributes } = JSON.parse(offerFor(state, blank).basis);
  if (String(attributes) === String(requestSettings(state, blank.origin).request.attributes)) {
    return "These were made with your earlier settings.";
  }
  return `These were made earlier, for ${attributes.map((aim) => nameOf(state.site, aim)).join(" and ") || "no attribute"}.`;
}

/** @param {State} state */
function describe(state) {
  const passage = passageInHand(state.doc);
  const origin = passage[0]?.origin ?? (state.doc.rewrite ? "rewrite" : "typed");
  const offers = passage.map((blank) => offerFor(state, blank)).filter(Boolean);
  const cards = perColumn((column) => cardsOf(state, passage, column));
  const all = perColumn((column) => bestOfAll(state, origin, column));
  const [notes, stale] = [notesOn(state, passage), staleNote(state, passage)];
  const fills = COLUMNS.flatMap((column) => cards[column]).map((card) => card.picks.map((pick) => pick.fill));
  return {
    ...{ origin, cards, all, notes, stale },
    ids: idsOf(passage),
    any: fills.length > 0,
    interim: offers.some((offer) => offer.interim),
    scored: offers.at(-1)?.done ?? 0,
    consulted: [...new Set(offers.flatMap((offer) => offer.consulted))],
    words: JSON.stringify([fills, notes, stale]),
  };
}

function emptyHint(state, column, steered) {
  if (column === "steered" && !steered) {
    const awaitsCareful = state.doc.settings.attribute.some((aim) => isTone(state.site, aim));
    return awaitsCareful
      ? "This tone steers once Careful is in use."
      : "Choose an attribute to see fills that lean towards it.";
  }
  if (shown.origin === "rewrite" ? state.jobs.rewrite : shown.ids.some((id) => state.wanted.includes(id)))
    return "On its way…";
  if (shown.ids.some((id) => state.offers[id])) return "Nothing to suggest here.";
  if (shown.origin === "rewrite") return "Press Rewrite for suggestions.";
  if (shown.ids.length && state.seed !== null) return "Nothing for this blank yet. Press Fill blanks.";
  return column === "steered"
    ? "The same model, leaning towards the attribute."
    : "What the model would write by itself.";
}

function drawColumn(state, column, steered) {
  const cards = [...shown.cards[column]];
  // A card that is being typed over stays, whatever has arrived since.
  for (const { card } of Object.values(state.editing)) {
    if (editingKey(card) === [column, card.rank, ...shown.ids].join(" ")) cards[card.rank] = card;
  }
  const all = shown.all[column];
  const takeAll = { class: "all", onclick: () => acceptCard(all), onlook: previewing(all.picks) };
  const expected = (state.jobs.fill || state.jobs.rewrite) && (steered || column === "unmodified");
  const empty = drawEmptyCard(
    emptyHint(state, column, steered),
    expected || $(column).contains(document.activeElement),
  );
  morph($(column).querySelector(".cards"), [
    ...(cards.length ? cards.map((card) => drawCard(state, card)) : [empty]),
    all.picks.some(({ id }) => !shown.ids.includes(id)) &&
      element(
        "button",
        takeAll,
        `Take the best for ${all.picks.length > 1 ? "all " : ""}${plural(all.picks.length, NOUNS[shown.origin])}`,
      ),
  ]);
}

function drawNavigator({ doc }) {
  const { origin, ids, scored, cards } = shown;
  const [hand, count] = [inHand(doc), ofOrigin(doc, origin).length];
  $("navigator").hidden = origin === "typed" && ids.length === doc.blanks.length;
  const position = `${origin === "rewrite" ? "Change" : "Blank"} ${numberOf(doc, hand)} of ${count}`;
  setText($("position"), origin === "continue" ? "Next sentence" : count ? position : "Rewrite");
  for (const id of ["previous", "next"]) $(id).setAttribute("aria-disabled", String(doc.blanks.length < 2));
  const wider = scored > ids.length && COLUMNS.some((column) => cards[column][0]?.scores);
  setText($("scope"), wider ? `Scores are over ${plural(scored, NOUNS[origin])}` : "");
  $("discard").hidden = origin === "typed";
  setText($("discard"), origin === "rewrite" ? "Discard rewrite" : "Discard");
}

function drawShown(state) {
  const { origin, cards, stale, notes, consulted, interim, any } = shown;
  const steered = requestSettings(state, origin).request.attributes.length > 0;
  const single = origin === "rewrite" && !steered && !cards.steered.length;
  drawNavigator(state);
  $("stale").hidden = !stale;
  setText($("stale"), stale);
  morph(
    $("notes"),
    notes.map((note) => element("p", { class: "note" }, note)),
  );
  $("columns").classList.toggle("single", single);
  $("columns").classList.toggle("stale", Boolean(stale));
  setText($("unmodified-title"), single ? "Suggestions" : "Unmodified");
  for (const column of COLUMNS) {
    $(column).querySelector(".interim").hidden = !interim;
    drawColumn(state, column, steered);
  }
  $("consulted").hidden = !consulted.length;
  setText(
    $("consulted").firstElementChild,
    `Inkfill consulted ${plural(consulted.length, "note")} from the notebook and the draft`,
  );
  morph(
    $("consulted").lastElementChild,
    consulted.map((text) => element("li", {}, text)),
  );
  const hint =
    origin === "rewrite"
      ? "Click struck-out words to keep them, or new ones for alternatives."
      : "Click a highlighted fill for its alternatives.";
  setText($("hint"), any ? hint : "Steering is for English text.");
}

function mustWait(now) {
  const differs = shown?.any && shownAt === state.moves && now.words !== shown.words;
  if (!differs || !shown.ids.every((id) => blankOf(state.doc, id))) return false;
  // A finger gives no warning of where it will land, so careful candidates wait for a tap.
  if (shown.interim && !now.interim && matchMedia("(hover: none)").matches) return true;
  const awaited = asked;
  asked = false;
  return !awaited && attends(results);
}

function draw() {
  const now = describe(state);
  const waiting = mustWait(now);
  if (!waiting) [shown, shownAt] = [now, state.moves];
  $("show-new").hidden = !waiting;
  drawShown(state);
  look();
}

/** Shows whatever has been waiting, and puts the focus on the first candidate, or on the place where it will be. */
export function focusCandidates() {
  shownAt = -1;
  draw();
  asked = false;
  const buttons = COLUMNS.toReversed().map((column) => acceptButton({ column, rank: 0 }));
  (buttons.find((button) => button?.matches(":not([aria-disabled])")) ?? buttons.find(Boolean))?.focus({
    focusVisible: true,
  });
}

watch(
  ({ seed, doc }) => [seed, doc.rewrite?.id],
  ({ jobs }) => (asked = Boolean(jobs.fill || jobs.rewrite)),
);
watch(
  ({ doc, moves, offers, extras, editing, wanted, jobs, site, careful }) => [
    ...[doc.blanks, doc.hand, doc.rewrite, moves, offers, extras, editing, wanted, site, careful],
    ...[!jobs.fill, !jobs.rewrite],
  ],
  draw,
);
onAttention(() => $("show-new").hidden || attends(results) || attends($("status")) || draw());
for (const type of ["pointermove", "focusin"]) results.addEventListener(type, () => (asked = false));

// An Accept that stayed only to hold the focus goes when the focus does.
$("columns").addEventListener(
  "focusout",
  ({ target }) => target.closest(".empty") && setTimeout(() => drawShown(state)),
);
$("show-new").addEventListener("click", focusCandidates);
$("discard").addEventListener("click", () => (act(discard, shown.origin), focusDraft()));
$("columns").addEventListener("keydown", (event) => {
  if (!event.target.matches(".accept") || event.altKey) return;
  const [column, rank] = [event.target.closest("section").id, Number(event.target.closest(".card").dataset.key)];
  const place = {
    ArrowUp: { column, rank: rank - 1 },
    ArrowDown: { column, rank: rank + 1 },
    ArrowLeft: { column: "unmodified", rank },
    ArrowRight: { column: "steered", rank },
  }[event.key];
  if (!place) return;
  event.preventDefault();
  acceptButton(place)?.focus();
});
