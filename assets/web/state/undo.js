// Undo and redo. A step is a whole document, so it takes back the text, the blanks and the settings together.

/** @import {Doc, State} from "./model.js" */

import { difference, follow, splice } from "../text.js";

const MOST_STEPS = 2000;
const MOST_CHARACTERS = 30_000_000;
const PACKED_CHARACTERS = 700_000; // for the past, and again for the future

/** @type {(state: State, doc: Doc) => State} Makes `doc` the present one, without a step. */
export function showing(state, doc) {
  const shifted = state.shades.length && doc.text !== state.doc.text;
  const shades = shifted
    ? follow(state.shades, [difference(state.doc.text, doc.text, doc.selection[1])])
    : state.shades;
  return { ...state, doc, shades, panel: state.panel && doc.hand !== null };
}

/** @type {(state: State) => State} The writer has done something, which ends a run of typing and a preview. */
export const moved = (state) => ({ ...state, moves: state.moves + 1, run: null, preview: null });

function remembered({ past, doc }) {
  let size = past.reduce((sum, { text }) => sum + text.length, doc.text.length);
  let first = Math.max(past.length + 1 - MOST_STEPS, 0);
  while (first < past.length && size > MOST_CHARACTERS) size -= past[first++].text.length;
  return [...past.slice(first), doc];
}

/**
 * Records something that the writer did. With `joins`, it is part of the last step.
 *
 * @type {(state: State, doc: Doc, how?: {run?: State["run"], joins?: boolean}) => State}
 */
export function step(state, doc, { run = null, joins = false } = {}) {
  const past = joins ? state.past : remembered(state);
  return { ...moved(showing(state, doc)), past, future: [], run, placed: [] };
}

/** @type {(state: State, from: "past" | "future", to: "past" | "future") => State} */
function travel(state, from, to) {
  if (!state[from].length) return state;
  const steps = { [from]: state[from].slice(0, -1), [to]: [...state[to], state.doc] };
  return { ...moved(showing(state, state[from].at(-1))), ...steps, placed: [], outcome: "" };
}

export const undo = (state) => travel(state, "past", "future");
export const redo = (state) => travel(state, "future", "past");

/**
 * Changes every step, and makes none. What the server says of a text is true wherever undo leads to that text.
 *
 * @type {(state: State, change: (doc: Doc) => Doc) => State}
 */
export function inEveryStep(state, change) {
  const all = (docs) => {
    const changed = docs.map(change);
    return changed.every((doc, index) => doc === docs[index]) ? docs : changed;
  };
  return { ...showing(state, change(state.doc)), past: all(state.past), future: all(state.future) };
}

/** Writes each step as its difference from the one nearer the present, and stops when there is no more room. */
export function packSteps(present, steps) {
  const packed = [];
  let [nearer, room] = [present, PACKED_CHARACTERS];
  for (const doc of steps.toReversed()) {
    const changed = Object.entries(doc).filter(([name, value]) => value !== nearer[name]);
    packed.push({ ...Object.fromEntries(changed), text: difference(nearer.text, doc.text) });
    if ((room -= JSON.stringify(packed.at(-1)).length) < 0) return packed.slice(0, -1);
    nearer = doc;
  }
  return packed;
}

/** @returns {Doc[]} */
export function unpackSteps(present, packed) {
  let doc = present;
  return packed.map((changed) => (doc = { ...doc, ...changed, text: splice(doc.text, [changed.text]) })).reverse();
}
