// Which of the engine's offers to show, whether they still suit the draft, and the cards and lists that they make.

/** @import {Blank, Card, Column, Doc, Offer, Pick, State} from "./model.js" */

import { splice, wordsAt } from "../text.js";
import { blankOf, contextOf, ofOrigin } from "./doc.js";
import { NOUNS } from "./model.js";
import { renumbered } from "./numbering.js";
import { requestOptions, requestSettings } from "./settings.js";
import { stretchOf, wordEdits } from "./wording.js";

/** @type {(state: State, blank: Blank) => {basis: string, options: string}} */
export const basisOf = (state, blank) => ({
  basis: requestSettings(state, blank.origin).basis,
  options: JSON.stringify(requestOptions(state, blank)),
});

export const sameBasis = (one, other) => one.basis === other.basis && one.options === other.options;

/** @type {(doc: Doc, ids: string[]) => string} What the writer has set on these blanks, which bear on each other. */
export const pinsOf = (doc, ids) =>
  JSON.stringify(
    doc.blanks
      .filter(({ id, options }) => Object.keys(options).length && ids.includes(id))
      .map(({ id, options }) => [id, options]),
  );

const suits = (doc, blank, offer) => offer.suits.includes(contextOf(doc, blank));
const pinned = (doc, offer) => offer.pins === pinsOf(doc, offer.ids);

/**
 * The newest offer that was made for the draft as it is now, or else the nearest thing to one.
 *
 * @type {(state: State, blank: Blank) => Offer | undefined}
 */
export function offerFor(state, blank) {
  const offers = state.offers[blank.id] ?? [];
  if (offers.length < 2) return offers[0];
  const now = basisOf(state, blank);
  const alike = offers.filter((offer) => sameBasis(offer, now));
  return alike.find((offer) => suits(state.doc, blank, offer) && pinned(state.doc, offer)) ?? alike[0] ?? offers[0];
}

/** @type {(state: State, blank: Blank, offer?: Offer) => "settings" | "text" | null} What has changed since. */
export function staleness(state, blank, offer = offerFor(state, blank)) {
  if (!offer) return null;
  if (!sameBasis(offer, basisOf(state, blank))) return "settings";
  return suits(state.doc, blank, offer) ? null : "text";
}

/** @type {(state: State, blank: Blank) => boolean} Whether a change of settings, locks or dismissals calls for new fills. */
export function outdated(state, blank) {
  const offer = offerFor(state, blank);
  return Boolean(offer) && (staleness(state, blank, offer) === "settings" || !pinned(state.doc, offer));
}

/** @type {(state: State, blank: Blank) => Offer[]} What the writer asked more of under these settings, newest first. */
export function extrasFor(state, blank) {
  const now = basisOf(state, blank);
  return (state.extras[blank.id] ?? []).filter((extra) => sameBasis(extra, now));
}

/** @type {(state: State, blank: Blank, column: Column, offer?: Offer) => (Pick & {fill: string})[]} */
export function alternatives(state, blank, column, offer = offerFor(state, blank)) {
  const seen = new Set(blank.options.dismissed);
  return [...extrasFor(state, blank), offer].filter(Boolean).flatMap((source) =>
    source.alternatives[column]
      .filter((fill) => !seen.has(fill) && seen.add(fill))
      .map((fill) => {
        const candidate = source.candidates[column].find((each) => each.fill === fill);
        return { id: blank.id, fill, suggested: fill, offer: source, candidate };
      }),
  );
}

function keepingOwnWords(doc, blank, fill) {
  if (!fill || !blank.options.kept?.length) return fill;
  const was = wordsAt(doc.text, blank);
  const taken = wordEdits(was, fill).filter((edit) => !blank.options.kept.includes(stretchOf(edit)));
  return splice(was, taken);
}

/** @type {(state: State, blank: Blank, column: Column, rank: number, offer?: Offer) => Pick} */
export function pickOf(state, blank, column, rank, offer = offerFor(state, blank)) {
  const { lock, dismissed = [] } = blank.options;
  const candidate = offer?.candidates[column][rank] ?? offer?.candidates[column][0];
  let pick = { id: blank.id, suggested: candidate?.fill, offer, candidate };
  if (lock !== undefined && lock !== candidate?.fill) pick = { ...pick, suggested: lock, candidate: undefined };
  else if (dismissed.includes(candidate?.fill)) {
    pick = { ...pick, suggested: undefined, candidate: undefined, ...alternatives(state, blank, column, offer)[0] };
  }
  return { ...pick, fill: keepingOwnWords(state.doc, blank, pick.suggested) };
}

export const bestFill = (state, blank) =>
  pickOf(state, blank, "steered", 0).fill ?? pickOf(state, blank, "unmodified", 0).fill;

/** Scores are measured on all the fills of a request together, so they hold only while every one of those stands. */
function scoresOf(state, picks, column, rank) {
  const { offer } = picks.find((pick) => pick.fill);
  const covered = offer?.ids.slice(0, offer.done) ?? [];
  const stands = (id) => {
    const blank = blankOf(state.doc, id);
    const own = blank && offerFor(state, blank);
    if (own?.ticket !== offer.ticket || own.suits[0] !== contextOf(state.doc, blank)) return false;
    return (
      !staleness(state, blank, own) && pickOf(state, blank, column, rank).fill === own.candidates[column][rank]?.fill
    );
  };
  if (!picks.every(({ id, fill }) => !fill || covered.includes(id)) || !covered.every(stands)) return undefined;
  const { relevance, fluency } = offer.candidates[column][rank];
  return { relevance, fluency };
}

/**
 * A column's candidates for these blanks, without repeats.
 *
 * @type {(state: State, blanks: Blank[], column: Column, offers?: Offer[]) => Card[]}
 */
export function cardsOf(state, blanks, column, offers = blanks.map((blank) => offerFor(state, blank))) {
  const cards = new Map();
  const count = Math.max(0, ...offers.map((offer) => offer?.candidates[column].length ?? 0));
  for (let rank = 0; rank < count; rank++) {
    const picks = blanks.map((blank, index) => pickOf(state, blank, column, rank, offers[index]));
    const words = JSON.stringify(picks.map((pick) => pick.suggested));
    if (cards.has(words) || !picks.some((pick) => pick.fill)) continue;
    cards.set(words, { column, rank: cards.size, picks, scores: scoresOf(state, picks, column, rank) });
  }
  return [...cards.values()];
}

/** @type {(state: State, origin: Blank["origin"], column: Column) => Card} Leaves out what other settings made. */
export function bestOfAll(state, origin, column) {
  const picks = ofOrigin(state.doc, origin)
    .filter((blank) => staleness(state, blank) !== "settings")
    .map((blank) => pickOf(state, blank, column, 0));
  return { column, rank: 0, picks: picks.filter((pick) => pick.fill && pick.offer?.candidates[column].length) };
}

/** @type {(doc: Doc, blank?: Blank) => number} Its number among the blanks of its kind, from 1. It is 0 for none. */
export const numberOf = (doc, blank) => (blank ? ofOrigin(doc, blank.origin).indexOf(blank) + 1 : 0);

/** Words a note or refusal about a request for the blanks `ids` with the page's numbers. Null if they are all gone. */
export function renumber(doc, said, ids) {
  const blanks = ids.map((id) => blankOf(doc, id));
  return renumbered(said, (index) => numberOf(doc, blanks[index]), NOUNS[blanks.find(Boolean)?.origin]);
}

/** @type {(state: State, blanks: Blank[]) => string[]} */
export function notesOn(state, blanks) {
  const offer = blanks.map((blank) => offerFor(state, blank)).findLast(Boolean);
  return offer?.notes.map((note) => renumber(state.doc, note, offer.ids)).filter(Boolean) ?? [];
}
