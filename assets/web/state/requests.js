// Builds requests for the engine. Each comes with a ticket, which says what it was made for when its answers arrive.
//
// A long draft is filled a section at a time (see passages.js), starting with the blank in hand. So the writer waits
// for one section only, its scores are its own, and a lock in one section leaves the others alone.

/** @import {Blank, Doc, State} from "./model.js" */

import { countWords, splice, wordsAt } from "../text.js";
import { idsOf, inHand, ofOrigin, spaced } from "./doc.js";
import { COLUMNS } from "./model.js";
import { alternatives, bestFill, extrasFor, offerFor, staleness } from "./offers.js";
import { sections } from "./passages.js";
import { CAREFUL, isTone, QUICK, requestOptions, requestSettings } from "./settings.js";

const UNFILLED = "…"; // stands in a blank that is not part of the request
export const NEXT_SENTENCE = "[sentence]";

/**
 * @typedef {object} Ticket
 * @property {string} id
 * @property {State} state The state that the request was made in.
 * @property {Blank[]} blanks
 * @property {any} request
 * @property {boolean} [interim]
 * @property {{length?: string, than: string}} [more]
 */

/** The draft with only these blanks in it, and `standIn(blank)` in the other typed ones. */
function isolate(doc, blanks, standIn) {
  const ids = new Set(idsOf(blanks));
  const asked = {
    typed: (blank) => wordsAt(doc.text, blank),
    rewrite: () => "___",
    continue: (blank) => spaced(doc.text, blank.start, NEXT_SENTENCE),
  };
  const edits = doc.blanks
    .filter((blank) => blank.origin === "typed" || ids.has(blank.id))
    .map((blank) => ({ ...blank, text: ids.has(blank.id) ? asked[blank.origin](blank) : standIn(blank) }));
  return splice(doc.text, edits);
}

/** @type {(state: State) => Blank[] | undefined} The first waiting section, from the blank in hand on. */
export function nextSection({ doc, wanted, site }) {
  const typed = ofOrigin(doc, "typed");
  // Too many blanks go as one request, for the engine to refuse.
  const groups = typed.length > site.limits.blanks ? [typed] : sections(doc.text, typed);
  const waiting = [ofOrigin(doc, "continue"), ...groups].filter((group) => group.some(({ id }) => wanted.includes(id)));
  const from = inHand(doc)?.start ?? 0;
  return waiting.find((section) => section.at(-1).start >= from) ?? waiting[0];
}

/** @type {(state: State, section: Blank[], id: string) => Ticket} */
export function sectionTicket(state, section, id) {
  const byIndex = (value) =>
    Object.fromEntries(section.slice(0, state.site.limits.blanks).map((blank, index) => [index, value(blank)]));
  const alone = section.length < ofOrigin(state.doc, "typed").length;
  const request = {
    ...requestSettings(state, "typed").request,
    draft: isolate(state.doc, section, (blank) => blank.options.lock ?? UNFILLED),
    seed: state.seed,
    locked: byIndex((blank) => blank.options.lock),
    options: byIndex((blank) => ({
      ...requestOptions(state, blank),
      dismissed: blank.options.dismissed,
      // A stand-in could change what kind of blank its neighbour seems to be.
      ...(alone && { kind: blank.options.kind ?? blank.kind }),
    })),
  };
  return { id, state, blanks: section, request };
}

/**
 * The same request for the quick model, to show while the careful one works. There is none where the writer has
 * something to look at already, or has asked for what the quick model cannot follow.
 *
 * @type {(ticket: Ticket) => Ticket | null}
 */
export function interimTicket(ticket) {
  const { state, blanks, request } = ticket;
  const beyondQuick = ({ instruction, attributes }) =>
    instruction || attributes?.some((aim) => isTone(state.site, aim));
  const covered = blanks.every((blank) => offerFor(state, blank) && staleness(state, blank) !== "settings");
  if (request.model !== CAREFUL || state.careful.default || covered) return null;
  if ([request, ...blanks, ...Object.values(request.options)].some(beyondQuick)) return null;
  return { ...ticket, id: `${ticket.id}-quick`, request: { ...request, model: QUICK }, interim: true };
}

/** Asking twice for a length goes further: the second time is measured against what the first one gave. */
function wordsToOutdo(state, blank, length, than) {
  const last = extrasFor(state, blank).find((extra) => extra.more.length);
  const again = last && last.more.length === length && last.more.than === than;
  return countWords((again && (last.alternatives.steered[0] ?? last.alternatives.unmodified[0])) || than);
}

function lengthLimits(length, words, most) {
  if (length === "shorter") {
    if (words < 2) throw new Error("That is a single word already, so nothing is shorter.");
    return { max_words: Math.min(words - 1, Math.ceil(words * 0.7), most) };
  }
  if (length !== "longer") return {};
  if (words >= most) throw new Error(`That is as long as a fill can be asked to be (${most} words).`);
  return { min_words: Math.min(Math.max(words + 1, Math.ceil(words * 1.3)), most) };
}

/**
 * Asks for new alternatives for one blank, "shorter" or "longer" than the words `than` if a length is given.
 *
 * @type {(state: State, blank: Blank, id: string, how: {seed: number, length?: string, than?: string}) => Ticket}
 */
export function moreTicket(state, blank, id, { seed, length, than }) {
  const { limits } = state.site;
  const original = blank.origin === "rewrite" ? wordsAt(state.doc.text, blank) : undefined;
  than ||= bestFill(state, blank) ?? original ?? "";
  if (length === "shorter" && !than) throw new Error("There is no fill to shorten yet. Press More first.");
  const seen = COLUMNS.flatMap((column) => alternatives(state, blank, column)).map((pick) => pick.fill);
  const own = requestOptions(state, blank);
  const kind = own.kind ?? blank.kind;
  const settings = requestSettings(state, blank.origin).request;
  const options = {
    ...own,
    ...lengthLimits(length, wordsToOutdo(state, blank, length, than), limits.words),
    kind: length === "longer" && kind === "word" ? "phrase" : kind,
    // The quick model rewrites by replacing the words that carry the tone. The others reword, and keep the meaning.
    like: own.like ?? (settings.model === QUICK ? undefined : original),
    dismissed: [...new Set([original, ...(blank.options.dismissed ?? []), ...seen])]
      .filter(Boolean)
      .slice(0, limits.dismissed),
  };
  const draft = isolate(state.doc, [blank], (other) => bestFill(state, other) ?? UNFILLED);
  // More of a rewrite keeps to its goal, which a length overrules.
  const goal = options.like && !length ? settings.goal : undefined;
  const request = { ...settings, goal, draft, seed, options: { 0: options } };
  return { id, state, blanks: [blank], request, more: { length, than } };
}

/** @type {(state: State) => Ticket} Its blanks are the spans that stay from the rewrite before. */
export function rewriteTicket(state) {
  const { text, rewrite } = state.doc;
  const draft = rewrite.part ? wordsAt(text, rewrite.part) : text;
  const request = { ...requestSettings(state, "rewrite").request, draft, seed: rewrite.seed };
  return { id: rewrite.id, state, blanks: ofOrigin(state.doc, "rewrite"), request };
}
