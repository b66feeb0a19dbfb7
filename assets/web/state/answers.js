// Actions for what the server says. None of them changes the text or the selection, or makes a step of undo.

/** @import {Blank, Doc, Offer, State} from "./model.js" */
/** @import {Ticket} from "./requests.js" */

import { difference, follow, fromServer, inOrder, overlap } from "../text.js";
import { blankAt, blankOf, contextOf, idsOf, ofOrigin, withBlanks } from "./doc.js";
import { perColumn } from "./model.js";
import { basisOf, offerFor, pinsOf, sameBasis } from "./offers.js";
import { asEdits } from "./tracking.js";
import { inEveryStep } from "./undo.js";

const OFFERS_KEPT = 8; // for each blank

/** The blanks that the server found in the text of `asked`, with the ids and options that they have in `doc`. */
function recognised(doc, asked, found, serial) {
  const since = [difference(asked.text, doc.text)];
  const taken = new Set();
  const known = (within, span) =>
    span && ofOrigin(within, "typed").find((blank) => !taken.has(blank.id) && overlap(blank, span));
  return found.map(fromServer(asked.text)).map((span, index) => {
    const same = known(doc, follow([span], since)[0]) ?? known(asked, span);
    taken.add(same?.id);
    return { ...span, origin: "typed", id: same?.id ?? `${serial}.${index}`, options: same?.options ?? {} };
  });
}

/** @type {(doc: Doc, typed: Blank[]) => Doc} */
function withTyped(doc, typed) {
  const own = typed.map((blank) => ({ ...blank, options: blankOf(doc, blank.id)?.options ?? {} }));
  const others = doc.blanks.filter((blank) => blank.origin !== "typed" && !typed.some((each) => overlap(each, blank)));
  return { ...withBlanks(doc, inOrder([...own, ...others])), parsed: true };
}

/** @type {(state: State, before: State, found: any[]) => State} The server has read the text of the state `before`. */
export function blanksFound(state, before, found) {
  if (state.opened !== before.opened) return state;
  const serial = state.serial + 1;
  const typed = recognised(state.doc, before.doc, found, serial);
  const next = inEveryStep({ ...state, serial, unparsed: "" }, (doc) =>
    !doc.parsed && doc.text === before.doc.text ? withTyped(doc, typed) : doc,
  );
  const isNew = (blank) => blank.origin === "typed" && !blankOf(state.doc, blank.id);
  let { doc } = next;
  if (!doc.parsed) {
    // The writer has typed on. The new blanks are marked now, and the next answer settles the rest.
    const moved = follow(typed.filter(isNew), [difference(before.doc.text, doc.text)]);
    const free = moved.filter((blank) => !doc.blanks.some((other) => overlap(other, blank)));
    doc = { ...doc, blanks: inOrder([...doc.blanks, ...free]) };
  }
  // A blank that has just been typed is taken in hand, unless the writer has turned to something else since.
  const added = state.run?.caret !== undefined && !state.panel ? doc.blanks.filter(isNew) : [];
  const meant = added.length === 1 ? added[0] : added.find((blank) => blank === blankAt(doc, doc.selection[0]));
  return { ...next, doc: meant ? { ...doc, hand: meant.id } : doc };
}

/**
 * The state with the text that the server has just read, and the blanks that it found there. A request made from it
 * need not wait for the writer to stop typing.
 *
 * @type {(state: State, before: State, found: any[]) => State}
 */
export function asRead(state, before, found) {
  if (state.doc.parsed) return state;
  const read = withTyped(before.doc, recognised(state.doc, before.doc, found, "gone"));
  return { ...state, doc: { ...read, settings: state.doc.settings } };
}

/** @type {(ticket: Ticket, blanks: Blank[], progress: any) => Offer[]} One for each blank that is done. */
function offersIn({ id: ticket, state, request, interim, more }, blanks, { done, result, notes }) {
  const { options, locked, ...settings } = result.settings;
  const ids = idsOf(blanks);
  const run = { settings, versions: result.versions, seed: result.seed, seconds: result.seconds };
  const shared = { ticket, ids, done, notes, run, interim, more, pins: pinsOf(state.doc, ids) };
  return blanks.slice(0, done).map((blank, index) => ({
    ...shared,
    ...basisOf(state, blank),
    suits: [contextOf(state.doc, blank)],
    asked: { options: (options ?? request.options)?.[index] ?? {}, lock: (locked ?? request.locked)?.[index] },
    alternatives: result.blanks[index].alternatives,
    consulted: result.blanks[index].consulted ?? [],
    candidates: perColumn((column) =>
      result[column].map(({ fills, relevance, fluency, tokens, doubts = [] }) => ({
        fill: fills[index],
        relevance,
        fluency,
        tokens: tokens?.[index] ?? [],
        doubts: doubts.filter((doubt) => doubt.blank === index).map(fromServer(fills[index])),
      })),
    ),
  }));
}

/** A refill that follows a lock or a dismissal adds to the lists that the writer is working through. */
function keepingLists(offer, earlier) {
  if (!earlier || earlier.ticket === offer.ticket || !sameBasis(earlier, offer)) return offer;
  const sameRound = earlier.run.seed === offer.run.seed && earlier.suits[0] === offer.suits[0] && !earlier.interim;
  if (!sameRound && !offer.asked.lock) return offer;
  const joined = (column) => [...new Set([...earlier.alternatives[column], ...offer.alternatives[column]])];
  return { ...offer, alternatives: perColumn(joined) };
}

const without = (offers = [], ticket) => offers.filter((offer) => offer.ticket !== ticket.id);

/** @type {(state: State, ticket: Ticket, progress: any, blanks?: Blank[]) => State} */
export function fillsArrived(state, ticket, progress, blanks = ticket.blanks) {
  if (state.opened !== ticket.state.opened) return state;
  const offers = { ...state.offers };
  offersIn(ticket, blanks, progress).forEach((offer, index) => {
    const { id } = blanks[index];
    const suits = offers[id]?.find((earlier) => earlier.ticket === ticket.id)?.suits ?? offer.suits;
    const kept = keepingLists({ ...offer, suits }, offerFor(ticket.state, blanks[index]));
    offers[id] = [kept, ...without(offers[id], ticket)].slice(0, OFFERS_KEPT);
  });
  return { ...state, offers };
}

/** @type {(state: State, ticket: Ticket, progress: any) => State} The candidates stay, unless there are none to keep. */
export function moreArrived(state, ticket, progress) {
  const [blank] = ticket.blanks;
  const [extra] = offersIn(ticket, [blank], progress);
  if (!extra || state.opened !== ticket.state.opened) return state;
  const next = {
    ...state,
    extras: { ...state.extras, [blank.id]: [extra, ...without(state.extras[blank.id], ticket)] },
  };
  return state.offers[blank.id]?.some((offer) => sameBasis(offer, extra)) ? next : fillsArrived(next, ticket, progress);
}

/** @type {(state: State, ticket: Ticket, progress: any) => State} */
export function rewriteArrived(state, ticket, progress) {
  const place = fromServer(ticket.request.draft, ticket.state.doc.rewrite.part?.start);
  const spans = progress.result.blanks.map(place).map(({ start, end, kind }) => {
    const same = ticket.blanks.find((blank) => blank.start === start && blank.end === end);
    return { start, end, kind, origin: "rewrite", id: same?.id ?? `${ticket.id}.${start}`, options: {} };
  });
  const withSpans = (doc) => {
    if (doc.rewrite?.id !== ticket.id) return doc;
    const taken = [...doc.blanks, ...doc.rewrite.declined];
    const fresh = follow(spans.slice(0, progress.done), asEdits(doc.rewrite.since)).filter(
      (span) => !taken.some((other) => other.id === span.id || overlap(other, span)),
    );
    return fresh.length ? { ...doc, blanks: inOrder([...doc.blanks, ...fresh]) } : doc;
  };
  return fillsArrived(inEveryStep(state, withSpans), ticket, progress, spans);
}

/** @type {(state: State, id: string) => State} The rewrite has ended, failed or been stopped. */
export const rewriteEnded = (state, id) =>
  inEveryStep(state, (doc) =>
    doc.rewrite?.id === id ? { ...doc, rewrite: { ...doc.rewrite, finished: true, since: [] } } : doc,
  );

export const sectionEnded = (state, ids) => ({ ...state, wanted: state.wanted.filter((id) => !ids.includes(id)) });
export const parsingFailed = (state, unparsed) => ({ ...state, unparsed });
export const attributesListed = (state, attributes) => ({ ...state, site: { ...state.site, attributes } });
export const carefulDescribed = (state, careful) => ({ ...state, careful });
export const shadesArrived = (state, shades) => ({ ...state, shades });
