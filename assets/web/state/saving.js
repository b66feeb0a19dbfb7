// The state as it is stored: the draft for the shelf, and the session that lets undo and suggestions outlive a reload.

/** @import {Blank, Doc, Settings, State} from "./model.js" */

import { idsOf, ofOrigin } from "./doc.js";
import { initialState, newDoc, OF_THE_PIECE } from "./model.js";
import { CAREFUL } from "./settings.js";
import { inEveryStep, packSteps, unpackSteps } from "./undo.js";

const SESSION_FORMAT = 1;
const SESSION_OFFERS = 1_000_000; // characters

/** @param {Doc} doc `attribute` is stored as a string where one is enough. */
export function contentsOf(doc) {
  const { attribute } = doc.settings;
  const settings = { ...doc.settings, attribute: attribute.length > 1 ? attribute : (attribute[0] ?? "") };
  const blanks = ofOrigin(doc, "typed")
    .filter((blank) => Object.keys(blank.options).length)
    .map(({ start, end, options }) => ({ start, end, options }));
  return { text: doc.text, state: { settings, blanks, changes: doc.changes } };
}

/** @type {(state: State, stored: any) => Settings} The first release stored every value as a string. */
function settingsFrom({ doc, site }, stored = {}) {
  // A draft's settings name its model. Those that name no method or spelling are from before there was a choice.
  const earlier = "model" in stored && { method: "guided", spelling: "auto" };
  const all = { ...doc.settings, ...OF_THE_PIECE, ...earlier, ...stored };
  const offered = !site.public || [CAREFUL, ...site.models].includes(all.model);
  return {
    .../** @type {Settings} */ (Object.fromEntries(Object.keys(doc.settings).map((name) => [name, all[name]]))),
    attribute: [all.attribute].flat().filter(Boolean),
    relevance: Number(all.relevance),
    fluency: Number(all.fluency),
    model: offered ? all.model : "",
  };
}

/** @type {(state: State, draft: {text?: string, state?: any}) => State} */
export function openDraft(state, { text = "", state: stored = {} }) {
  const { site, careful, loading, jobs } = state;
  const serial = state.serial + 1;
  const blanks = (stored.blanks ?? []).map((blank, index) => ({ ...blank, origin: "typed", id: `${serial}.${index}` }));
  const doc = { ...newDoc(text, settingsFrom(state, stored.settings)), blanks, changes: stored.changes ?? null };
  return { ...initialState(site), careful, loading, jobs, serial, opened: serial, moves: state.moves + 1, doc };
}

/** @param {State} state Keeps as many suggestions as there is room for: the present's, then those that undo is nearest to. */
function suggestionsOf({ doc, past, future, offers, extras }) {
  const ids = new Set([doc, ...past.toReversed(), ...future.toReversed()].flatMap(({ blanks }) => idsOf(blanks)));
  let room = SESSION_OFFERS;
  const fitting = [...ids].filter((id) => room > 0 && (room -= JSON.stringify([offers[id], extras[id]]).length) > 0);
  const kept = (byBlank) => Object.fromEntries(fitting.map((id) => [id, byBlank[id]]));
  return { offers: kept(offers), extras: kept(extras) };
}

/** @param {State} state */
export function sessionOf(state) {
  const { doc, past, future, serial, seed } = state;
  return {
    format: SESSION_FORMAT,
    doc,
    serial,
    seed,
    past: packSteps(doc, past),
    future: packSteps(doc, future),
    ...suggestionsOf(state),
  };
}

/** @type {(state: State, session: any) => State} Takes up a session, if it ended with the draft that is now open. */
export function resumeSession(state, session) {
  if (session?.format !== SESSION_FORMAT) return state;
  const { doc, seed, offers = {}, extras = {} } = session;
  const outline = ({ text, changes }, blanks) =>
    JSON.stringify([text, changes?.length, blanks.map(({ start }) => start)]);
  if (outline(doc, contentsOf(doc).state.blanks) !== outline(state.doc, state.doc.blanks)) return state;
  const resumed = {
    ...state,
    doc: { ...doc, settings: state.doc.settings },
    past: unpackSteps(doc, session.past),
    future: unpackSteps(doc, session.future),
    serial: Math.max(state.serial, session.serial),
    seed,
    offers,
    extras,
  };
  return inEveryStep(resumed, (each) =>
    each.rewrite ? { ...each, rewrite: { ...each.rewrite, finished: true } } : each,
  );
}
