// Actions for choosing among suggestions: accepting, declining, dismissing, typing over and previewing.

/** @import {Card, Column, Doc, Pick, State} from "./model.js" */

import { landed, wordsAt } from "../text.js";
import { blankOf, contextOf, edited, inHand, ofOrigin, spaced, withBlanks, withOptions } from "./doc.js";
import { offerFor, staleness } from "./offers.js";
import { acceptEvent, choiceEvent, passEvents, shownResult } from "./records.js";
import { NEXT_SENTENCE } from "./requests.js";
import { step } from "./undo.js";
import { hold } from "./writing.js";

/** The edits that would put these picks in the draft. */
export const editsOf = (doc, picks) =>
  picks.flatMap(({ id, fill }) => {
    const blank = fill && blankOf(doc, id);
    if (!blank) return [];
    const { start, end, origin } = blank;
    return { start, end, text: origin === "continue" ? spaced(doc.text, start, fill) : fill };
  });

/** Taking up some suggestions does not make the rest stale, though their scores no longer hold. */
function keepingOffers(state, doc) {
  const offers = { ...state.offers };
  for (const blank of doc.blanks) {
    const before = blankOf(state.doc, blank.id);
    const [offer, context] = [offerFor(state, before), contextOf(doc, blank)];
    if (!offer || staleness(state, before) || offer.suits.includes(context)) continue;
    offers[blank.id] = offers[blank.id].map((each) =>
      each === offer ? { ...each, suits: [...each.suits, context] } : each,
    );
  }
  return { ...step(state, doc), offers };
}

/** @type {(doc: Doc, ids: string[]) => Doc} Drops these suggestions' places, and leaves the text as it is. */
function leaving(doc, ids) {
  const spans = ofOrigin(doc, "rewrite").filter(({ id }) => ids.includes(id));
  const declined = spans.map(({ start, end }) => ({ start, end }));
  const rewrite = doc.rewrite && { ...doc.rewrite, declined: [...doc.rewrite.declined, ...declined] };
  const blanks = doc.blanks.filter(({ id }) => !ids.includes(id));
  return withBlanks({ ...doc, rewrite }, blanks);
}

/** The history stores a draft with its blanks, so a continuation is written out as one just before it is filled. */
function writtenOut(doc, picks) {
  const blank = blankOf(doc, picks[0].id);
  if (blank.origin !== "continue") return doc;
  const [edit] = editsOf(doc, [{ id: blank.id, fill: NEXT_SENTENCE }]);
  const start = edit.start + edit.text.indexOf(NEXT_SENTENCE);
  const next = edited(doc, [edit], "inkfill");
  return { ...next, blanks: [...next.blanks, { ...blank, origin: "typed", start, end: start + NEXT_SENTENCE.length }] };
}

/** An edit is stored with the settings that made it, so picks that different settings made are stored apart. */
function bySettings(picks) {
  const groups = new Map();
  for (const pick of picks) {
    const key = JSON.stringify([pick.offer?.basis, pick.offer?.run.seed, pick.offer?.interim]);
    groups.set(key, [...(groups.get(key) ?? []), pick]);
  }
  return [...groups.values()];
}

/**
 * Puts a card's fills in the draft, as one step. A blank that has no fill yet stays. `column` is null for the writer's
 * own words.
 *
 * @type {(state: State, card: {column: Column | null, rank: number | null, picks: Pick[]}) => State}
 */
export function accept(state, { column, rank, picks: offered }) {
  const ready = offered.filter(({ id, fill }) => fill?.trim() && blankOf(state.doc, id));
  if (!ready.length) return state;
  const isChange = (pick) => pick.fill !== wordsAt(state.doc.text, blankOf(state.doc, pick.id));
  const picks = ready.filter(isChange).map((pick) => ({ ...pick, fill: pick.fill.trim() }));
  const unchanged = ready.filter((pick) => !isChange(pick) && blankOf(state.doc, pick.id).origin === "rewrite");
  let doc = leaving(
    { ...state.doc, hand: inHand(state.doc)?.id ?? null },
    unchanged.map((pick) => pick.id),
  );
  const events = [];
  for (const group of bySettings(picks)) {
    const result = shownResult(state, group);
    const asSuggested = column && group.every((pick) => pick.fill === pick.suggested?.trim());
    doc = writtenOut(doc, group);
    events.push(acceptEvent({ ...state, doc }, group, result, asSuggested ? column : "edited"));
    const outcome = asSuggested ? "accepted" : "edited";
    if (group[0].offer) events.push(choiceEvent({ ...state, doc }, group, result, outcome, { column, rank }));
    doc = edited(doc, editsOf(doc, group), column ? "inkfill" : "writer");
  }
  const editing = Object.entries(state.editing).filter(([, { card }]) => card.picks.some(({ id }) => blankOf(doc, id)));
  const placed = landed(editsOf(state.doc, picks));
  const outcome = doc.blanks.length ? state.outcome : "";
  return { ...keepingOffers(state, doc), placed, events, outcome, editing: Object.fromEntries(editing) };
}

/** @type {(state: State, id: string) => State} Keeps the writer's words: a span stays, and a blank gets them back. */
export function keepWords(state, id) {
  const blank = blankOf(state.doc, id);
  if (!blank || (blank.origin === "typed" && blank.options.was === undefined)) return state;
  const { start, end, origin, options } = blank;
  const doc = origin === "typed" ? edited(state.doc, [{ start, end, text: options.was }]) : leaving(state.doc, [id]);
  return { ...keepingOffers(state, doc), events: passEvents(state, [blank]) };
}

/** @type {(state: State, origin: "rewrite" | "continue") => State} */
export function discard(state, origin) {
  const { doc } = state;
  const blanks = doc.blanks.filter((blank) => blank.origin !== origin);
  const next = withBlanks(origin === "rewrite" ? { ...doc, rewrite: null } : doc, blanks);
  return { ...step(state, next), outcome: "", events: passEvents(state, ofOrigin(doc, origin)) };
}

/** @type {(state: State, pick: Pick, place: {column: Column, rank: number}) => State} */
export function dismiss(state, pick, place) {
  const blank = blankOf(state.doc, pick.id);
  if (!blank) return state;
  const { dismissed = [], lock } = blank.options;
  const doc = withOptions(state.doc, blank.id, {
    dismissed: [...dismissed, pick.fill].slice(-state.site.limits.dismissed),
    lock: lock === pick.fill ? undefined : lock,
  });
  const event = choiceEvent(state, [pick], shownResult(state, [pick]), "dismissed", place);
  return { ...step(state, doc), events: [event] };
}

/** Keeps the writer's words in one stretch of a rewritten span, or gives them up again. */
export function toggleStretch(state, id, stretch) {
  const { kept = [] } = blankOf(state.doc, id).options;
  const others = kept.filter((each) => each !== stretch);
  return step(state, withOptions(state.doc, id, { kept: kept.includes(stretch) ? others : [...kept, stretch] }));
}

/** @type {(card: Card) => string} */
export const editingKey = ({ column, rank, picks }) => [column, rank, ...picks.map((pick) => pick.id)].join(" ");

/** @type {(state: State, card: Card, fills: string[]) => State} */
export const typeOver = (state, card, fills) => ({
  ...state,
  editing: { ...state.editing, [editingKey(card)]: { card, fills } },
});

export function stopTypingOver(state, card) {
  const editing = { ...state.editing };
  delete editing[editingKey(card)];
  return { ...state, editing };
}

/** @type {(state: State, picks: Pick[] | null) => State} */
export function preview(state, picks) {
  const words = (list) => JSON.stringify(list?.map(({ id, fill }) => [id, fill]));
  return words(picks) === words(state.preview) ? state : { ...state, preview: picks };
}

export const openPanel = (state, id) => ({ ...hold(state, id), panel: true });
export const closePanel = (state) => ({ ...state, panel: false, preview: null });
