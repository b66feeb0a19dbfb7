// Actions for writing: typing, moving about, making blanks and changing settings.

/** @import {Blank, Edit, Options, Settings, Span, State} from "./model.js" */

import { difference, inOrder, wordsAt } from "../text.js";
import {
  blankAt,
  blankOf,
  commandSelection,
  edited,
  idsOf,
  inHand,
  ofOrigin,
  selectedWords,
  spaced,
  withOptions,
} from "./doc.js";
import { passEvents } from "./records.js";
import { requestSettings } from "./settings.js";
import { moved, step } from "./undo.js";

const TYPING_PAUSE = 1200; // milliseconds

/** @type {(run: State["run"], edit: Edit, kind: string, time: number) => boolean} */
function continues(run, edit, kind, time) {
  if (run?.kind !== kind || /Paste|Drop|Cut/.test(kind)) return false;
  if (kind.startsWith("composition")) return true;
  return time - run.time < TYPING_PAUSE && edit.start <= run.caret && run.caret <= edit.end;
}

/**
 * The draft's box now holds `text`. A run of typing of one `kind` makes one step, and so does one composition.
 *
 * @type {(state: State, input: {text: string, selection: [number, number], kind: string, time: number}) => State}
 */
export function typed(state, { text, selection, kind, time }) {
  const edit = difference(state.doc.text, text, selection[1]);
  if (edit.start === edit.end && !edit.text) return state;
  const doc = { ...edited(state.doc, [edit], "writer", text), selection };
  const run = { kind, time, caret: edit.start + edit.text.length };
  const lost = doc.blanks.length < state.doc.blanks.length;
  const gone = lost ? state.doc.blanks.filter(({ id }) => !blankOf(doc, id)) : [];
  const events = lost ? passEvents(state, gone) : state.events;
  return { ...step(state, doc, { run, joins: continues(state.run, edit, kind, time) }), events };
}

/** @type {(state: State, id: string) => State} */
export const hold = (state, id) => moved({ ...state, doc: { ...state.doc, hand: id } });

/** @type {(state: State, selection: [number, number]) => State} Moving the caret into a blank takes it in hand. */
export function select(state, selection) {
  const { doc } = state;
  if (String(selection) === String(doc.selection)) return state;
  const [next, blank] = [{ ...state, doc: { ...doc, selection } }, blankAt(doc, selection[0])];
  return blank && blank.id !== doc.hand ? hold(next, blank.id) : next;
}

/** Goes to the next blank, or with -1 the one before. With `fromCaret`, a caret outside any blank is the start. */
export function turn(state, direction, fromCaret) {
  const { blanks, selection } = state.doc;
  if (!blanks.length) return state;
  let index = blanks.indexOf(inHand(state.doc)) + direction;
  if (fromCaret && !blankAt(state.doc, selection[0])) {
    index = blanks.filter((blank) => blank.end < selection[0]).length + Math.min(direction, 0);
  }
  const { id, end } = blanks.at(index % blanks.length);
  return hold(select(state, [end, end]), id);
}

function withNewBlank(state, doc, blank) {
  const id = String(state.serial + 1);
  const blanks = inOrder([...doc.blanks, { ...blank, id }]);
  return step({ ...state, serial: state.serial + 1 }, { ...doc, blanks, hand: id });
}

/** The caret, or the end of the blank that it is inside. */
function caretOf(doc) {
  const [, caret] = commandSelection(doc);
  return doc.blanks.find(({ start, end }) => start < caret && caret < end)?.end ?? caret;
}

/** @type {(state: State, keep?: boolean) => State} Blanks the selected words, or puts a new blank at the caret. */
export function insertBlank(state, keep = false) {
  const { doc } = state;
  const [words, caret] = [selectedWords(doc), caretOf(doc)];
  const edit = words ? { ...words, text: "___" } : { start: caret, end: caret, text: spaced(doc.text, caret, "___") };
  const [start, end] = [edit.start + edit.text.indexOf("_"), edit.start + edit.text.length];
  const options = words ? { was: wordsAt(doc.text, words), keep } : {};
  const next = { ...edited(doc, [edit]), selection: [end, end] };
  return withNewBlank(state, next, { start, end: start + 3, origin: "typed", options });
}

/** @type {(state: State) => State} Marks the caret as the place for a next sentence. The text stays as it is. */
export function markContinuation(state) {
  const caret = caretOf(state.doc);
  const [earlier] = ofOrigin(state.doc, "continue");
  if (earlier?.start === caret) return hold(state, earlier.id);
  const blanks = state.doc.blanks.filter((blank) => blank !== earlier);
  const blank = { start: caret, end: caret, origin: "continue", kind: "sentence", options: {} };
  return withNewBlank(state, { ...state.doc, blanks }, blank);
}

/** What is typed in one `field`, or one drag of a slider, makes one step, until `fieldLeft`. */
function fieldStep(state, doc, field) {
  return step(state, doc, { run: field ? { kind: field } : null, joins: Boolean(field) && state.run?.kind === field });
}

export const fieldLeft = (state) => ({ ...state, run: null });
const differs = (held, changed) =>
  Object.keys(changed).some((name) => JSON.stringify(held[name]) !== JSON.stringify(changed[name]));

/** @type {(state: State, changed: Partial<Settings>, field?: string) => State} */
export function setSettings(state, changed, field) {
  const { doc } = state;
  if (!differs(doc.settings, changed)) return state;
  return fieldStep(state, { ...doc, settings: { ...doc.settings, ...changed } }, field);
}

/** @type {(state: State, id: string, changed: Options, field?: string) => State} */
export function setOptions(state, id, changed, field) {
  const blank = blankOf(state.doc, id);
  if (!blank || !differs(blank.options, changed)) return state;
  return fieldStep(state, withOptions(state.doc, id, changed), field && `${field} ${id}`);
}

/** @type {(state: State, from: string, to: string) => State} Steers by `to` wherever `from` did, with its weight. */
export function replaceAim(state, from, to) {
  const swap = (aims) => aims.map((aim) => (aim.split("=")[0] === from ? to + aim.slice(from.length) : aim));
  let doc = { ...state.doc, settings: { ...state.doc.settings, attribute: swap(state.doc.settings.attribute) } };
  for (const { id, options } of doc.blanks) {
    if (options.attributes) doc = withOptions(doc, id, { attributes: swap(options.attributes) });
  }
  return step(state, doc);
}

/** @type {(state: State, text: string, changed: Partial<Settings>) => State} */
export function showExample(state, text, changed) {
  const edits = [{ start: 0, end: state.doc.text.length, text }];
  const doc = edited({ ...state.doc, rewrite: null }, edits);
  return step(state, { ...doc, settings: { ...doc.settings, ...changed } });
}

/**
 * These blanks are to be filled. With a new `seed` the writer is asking again, and so passes over what they were shown.
 *
 * @type {(state: State, blanks: Blank[], seed?: number) => State}
 */
export function want(state, blanks, seed) {
  const next = { ...state, wanted: [...new Set([...state.wanted, ...idsOf(blanks)])] };
  if (seed === undefined) return next;
  const turned = blanks.length && !blanks.includes(inHand(state.doc)) ? hold(next, blanks[0].id) : next;
  return { ...turned, seed, events: passEvents(state, blanks) };
}

/**
 * Starts a rewrite of `part`, or of the whole draft if that is null. What the writer declined stays declined, and a span
 * that they have worked on stays. With `joins` it belongs to the step that changed a setting.
 *
 * @type {(state: State, part: Span | null, seed: number, joins?: boolean) => State}
 */
export function beginRewrite(state, part, seed, joins = false) {
  const { doc } = state;
  const within = ({ start, end }) => !part || (part.start <= start && end <= part.end);
  const stays = (span) => within(span) && (Object.keys(span.options).length || state.extras[span.id]);
  const { basis } = requestSettings(state, "rewrite");
  const declined = doc.rewrite?.declined ?? [];
  const rewrite = { id: String(state.serial + 1), seed, basis, part, declined, since: [], finished: false };
  const blanks = doc.blanks.filter((blank) => blank.origin !== "rewrite" || stays(blank));
  const events = joins ? state.events : passEvents(state, ofOrigin(doc, "rewrite"));
  return step({ ...state, serial: state.serial + 1, events }, { ...doc, blanks, rewrite, hand: null }, { joins });
}
