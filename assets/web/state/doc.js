// Reading a document, and carrying everything in it through an edit of its text.

/** @import {Blank, Doc, Edit, Options} from "./model.js" */

import { wholeSelection } from "../placeholders.js";
import { carry, follow, splice } from "../text.js";
import { passageOf } from "./passages.js";
import { track } from "./tracking.js";

const CONTEXT = 400; // about as far as the quick model reads on each side of a blank

/** @type {(doc: Doc, id: string) => Blank | undefined} */
export const blankOf = (doc, id) => doc.blanks.find((blank) => blank.id === id);
/** @type {(doc: Doc, origin: Blank["origin"]) => Blank[]} */
export const ofOrigin = (doc, origin) => doc.blanks.filter((blank) => blank.origin === origin);
/** @type {(doc: Doc, offset: number) => Blank | undefined} */
export const blankAt = (doc, offset) => doc.blanks.find((blank) => blank.start <= offset && offset <= blank.end);

export const idsOf = (blanks) => blanks.map((blank) => blank.id);
export const contextOf = ({ text }, { start, end }, reach = CONTEXT) =>
  text.slice(Math.max(start - reach, 0), end + reach);

/** @type {(doc: Doc) => Blank | undefined} The blank that the columns and the panel are about. */
export function inHand(doc) {
  const [span] = ofOrigin(doc, "rewrite");
  return blankOf(doc, doc.hand) ?? span ?? (doc.rewrite?.finished === false ? undefined : doc.blanks[0]);
}

/** @type {(doc: Doc) => Blank[]} The blanks that are read, and accepted, with the one in hand. */
export function passageInHand(doc) {
  const hand = inHand(doc);
  return hand ? passageOf(doc.text, ofOrigin(doc, hand.origin), hand) : [];
}

/** @type {(doc: Doc) => number[]} The selection as a command takes it, which cuts no placeholder in two. */
export const commandSelection = ({ text, selection }) => wholeSelection(text, ...selection, "insertText");

/** @param {Doc} doc Returns the selection without the space at its ends, or null if it holds no words. */
export function selectedWords(doc) {
  const [{ text }, [start, end]] = [doc, commandSelection(doc)];
  const words = text.slice(start, end);
  return words.trim() ? { start: end - words.trimStart().length, end: start + words.trimEnd().length } : null;
}

/** Puts a space on each side of `words` where they would otherwise run into the text at `offset`. */
export function spaced(text, offset, words) {
  const before = /[\p{L}\p{N}\p{Extended_Pictographic}.,;:!?…_\])”]$|\S["'’]$/u;
  const after = /^[\p{L}\p{N}_[“]/u;
  const space = (pattern, from, to) => (pattern.test(text.slice(Math.max(from, 0), to)) ? " " : "");
  return space(before, offset - 2, offset) + words + space(after, offset, offset + 2);
}

/** @type {(doc: Doc, blanks: Blank[]) => Doc} If the blank in hand has gone, the next of its kind takes its place. */
export function withBlanks(doc, blanks) {
  const held = blankOf(doc, doc.hand);
  const remaining = new Set(idsOf(blanks));
  const kin = held ? ofOrigin(doc, held.origin).filter(({ id }) => remaining.has(id)) : [];
  const hand = (kin.find((blank) => blank.start >= held.start) ?? kin[0])?.id ?? null;
  const over = doc.rewrite?.finished && !blanks.some((blank) => blank.origin === "rewrite");
  return { ...doc, blanks, hand, rewrite: over ? null : doc.rewrite };
}

/** @type {(doc: Doc, id: string, changed: Options) => Doc} An option that is changed to undefined is unset. */
export function withOptions(doc, id, changed) {
  const merged = (options) => Object.entries({ ...options, ...changed }).filter(([, value]) => value !== undefined);
  const set = (blank) => (blank.id === id ? { ...blank, options: Object.fromEntries(merged(blank.options)) } : blank);
  return { ...doc, blanks: doc.blanks.map(set) };
}

/** A stretch of text grows and shrinks with the edits inside it. */
function stretch({ start, end }, edits) {
  const earlier = edits.filter((edit) => edit.start < start);
  return { start: carry(start, earlier), end: carry(end, edits) };
}

/**
 * @param {Doc} doc
 * @param {Edit[]} edits
 * @param {"writer" | "inkfill"} by
 * @param {string} text The text afterwards, for a caller that has it already.
 * @returns {Doc}
 */
export function edited(doc, edits, by = "writer", text = splice(doc.text, edits)) {
  // Writing on from the place where a continuation was offered turns the offer down.
  const overtaken = ({ origin, start }) =>
    origin === "continue" && edits.some((edit) => edit.start <= start && start <= edit.end);
  const blanks = follow(
    doc.blanks.filter((blank) => !overtaken(blank)),
    edits,
  );
  const next = withBlanks(doc, blanks);
  return {
    ...next,
    text,
    parsed: false,
    selection: [carry(doc.selection[0], edits), carry(doc.selection[1], edits)],
    changes: doc.changes && track(doc.changes, doc.text, edits, by),
    rewrite: next.rewrite && {
      ...next.rewrite,
      part: next.rewrite.part && stretch(next.rewrite.part, edits),
      declined: follow(next.rewrite.declined, edits),
      since: next.rewrite.finished ? [] : track(next.rewrite.since, doc.text, edits, "writer"),
    },
  };
}
