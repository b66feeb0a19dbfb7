// The draft in the editor: its text, its blanks, and undo.
//
// A blank keeps its `id` while the text around it changes, and its options and suggestions hang on that id. So a
// result that arrives late can only ever be spliced into the text as it now stands. A span chosen by Rewrite is
// tracked as a blank with `rewrite` set, though the writer's words still stand in it.

import { debounce } from "./dom.js";
import { call } from "./server.js";
import { track } from "./state/tracking.js";
import { follow, fromServer, landed, overlap, splice } from "./text.js";

const UNDO_CHARACTERS = 30_000_000;
const UNDO_STEPS = 2000;
const TYPING_PAUSE = 1200;

export const draft = { text: "", blanks: [], hand: null, placed: [], selection: [0, 0], problem: "", changes: null };
const options = new Map();
const events = new EventTarget();
let [past, future] = [[], []];
let typing = null;
let lastId = 0;
let searched = "";

/**
 * Events: load, moved (just before text, so that marks can follow it before it is drawn), text, blanks, hand, options,
 * settings, attributes (those on the server changed), offers, activity, stopped and caret.
 */
export function on(names, listener) {
  for (const name of names.split(" "))
    events.addEventListener(name, (event) => listener(/** @type {CustomEvent} */ (event).detail));
}
export const emit = (name, detail) => events.dispatchEvent(new CustomEvent(name, { detail }));

export const newBlank = (span) => ({ kind: "phrase", keywords: [], attributes: [], ...span, id: ++lastId });
export const wordsOf = (span) => draft.text.slice(span.start, span.end);
export const optionsOf = (blank) => options.get(blank.id) ?? {};

/** Options: kind, keywords, attributes, dismissed, lock, was (the words it replaced) and keep (their meaning). */
export function setOptions(blank, changed) {
  options.set(blank.id, { ...optionsOf(blank), ...changed });
  emit("options");
}

/** The blanks being worked on: a rewrite's spans while there are any. */
export function active() {
  const spans = draft.blanks.filter((blank) => blank.rewrite);
  return spans.length ? spans : draft.blanks;
}

export const inHand = () => active().find((blank) => blank.id === draft.hand) ?? active()[0];

export function hold(blank) {
  if (draft.hand === blank.id) return;
  draft.hand = blank.id;
  emit("hand");
}

export function setBlanks(blanks) {
  draft.blanks = blanks.toSorted((one, other) => one.start - other.start);
  emit("blanks");
}

/** Asks the server, which alone knows the syntax, where the blanks are. */
export async function findBlanks(signal) {
  while (searched !== draft.text) {
    const text = draft.text;
    const found = await call("blanks", { draft: text }, signal).catch((error) => {
      if (text === draft.text) throw error;
    });
    if (text !== draft.text) continue;
    const typed = draft.blanks.filter((blank) => !blank.rewrite);
    const lastKnown = lastId;
    const blanks = found.map(fromServer(text)).map((span) => {
      const known = typed.findIndex((blank) => overlap(blank, span));
      return known < 0 ? newBlank(span) : { ...span, id: typed.splice(known, 1)[0].id };
    });
    const spans = draft.blanks.filter((span) => span.rewrite && !blanks.some((blank) => overlap(blank, span)));
    searched = text;
    draft.problem = "";
    setBlanks([...blanks, ...spans]);
    const added = blanks.filter((blank) => blank.id > lastKnown);
    const meant = added.length === 1 ? added[0] : added.find((blank) => blank === blankAt(draft.selection[0]));
    if (meant && !spans.length) hold(meant);
  }
}

const findSoon = debounce(
  () =>
    findBlanks().catch((error) => {
      draft.problem = error.status === 400 ? error.message : "";
      emit("blanks");
    }),
  150,
);

export const blankAt = (offset) => active().find((blank) => blank.start <= offset && offset <= blank.end);

const snapshot = () => ({
  text: draft.text,
  blanks: draft.blanks,
  hand: draft.hand,
  selection: draft.selection,
  changes: draft.changes,
});

function remember() {
  past.push(snapshot());
  let size = past.reduce((sum, step) => sum + step.text.length, 0);
  while (past.length > 1 && (size > UNDO_CHARACTERS || past.length > UNDO_STEPS)) size -= past.shift().text.length;
}

function changed(detail) {
  searched = null;
  emit("moved");
  emit("text", detail);
  findSoon();
}

/**
 * Applies `changes` as one step of undo. `typed` is the browser's input type, by which a run of typing becomes one
 * step. `blank` holds the options of a blank that the first change puts in.
 *
 * @param {{start: number, end: number, text: string}[]} changes
 * @param {{typed?: string, blank?: object, highlight?: boolean, by?: "writer" | "inkfill"}} how
 */
export function edit(changes, { typed, blank, by = "writer", highlight = !typed && !blank } = {}) {
  const [first] = changes;
  const spans = landed(changes);
  const continues =
    typed &&
    typing?.kind === typed &&
    !/Paste|Drop|Cut/.test(typed) &&
    Date.now() - typing.time < TYPING_PAUSE &&
    first.start <= typing.caret &&
    typing.caret <= first.end;
  if (!continues) remember();
  typing = typed ? { kind: typed, time: Date.now(), caret: spans[0].end } : null;
  future = [];

  const held = inHand();
  const later = held ? active().filter((other) => other.start >= held.start) : [];
  draft.changes &&= track(draft.changes, draft.text, changes, by);
  draft.text = splice(draft.text, changes);
  draft.blanks = follow(draft.blanks, changes);
  draft.placed = highlight ? spans : [];
  draft.selection = [spans.at(-1).end, spans.at(-1).end];
  if (draft.hand !== null || !typed) {
    draft.hand = later.find(({ id }) => draft.blanks.some((other) => other.id === id))?.id ?? null;
  }
  if (blank) {
    const start = spans[0].start + first.text.search(/\S/);
    const added = newBlank({ start, end: start + first.text.trim().length });
    options.set(added.id, blank);
    draft.blanks = [...draft.blanks.filter((other) => !other.rewrite), added].sort(
      (one, other) => one.start - other.start,
    );
    draft.hand = added.id;
  }
  changed({ typed });
}

function travel(from, to) {
  if (!from.length) return;
  to.push(snapshot());
  Object.assign(draft, from.pop(), { placed: [] });
  typing = null;
  changed({ reveal: true });
}

export const undo = () => travel(past, future);
export const redo = () => travel(future, past);
export const canUndo = () => past.length > 0;
export const canRedo = () => future.length > 0;

/** What has been set on the blanks, to be saved with the text. */
export function savedBlanks() {
  return draft.blanks
    .filter((blank) => !blank.rewrite && options.has(blank.id))
    .map(({ id, start, end }) => ({ start, end, options: options.get(id) }));
}

/** Puts another draft in the editor. */
export function load(text, saved = [], changes = null) {
  options.clear();
  [past, future, typing] = [[], [], null];
  const blanks = saved.map(({ start, end, options: chosen }) => {
    const blank = newBlank({ start, end });
    options.set(blank.id, chosen);
    return blank;
  });
  Object.assign(draft, { text, blanks, changes, hand: null, placed: [], selection: [0, 0], problem: "" });
  emit("load");
  changed({ reveal: true });
}
