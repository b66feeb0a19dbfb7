// The state as it is stored: the draft for the shelf, and the session that lets undo and suggestions outlive a reload.

/** @import {Blank, Doc, Settings, State} from "./model.js" */

import { ofOrigin } from "./doc.js";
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

/** @param {State} state */
export function sessionOf({ doc, past, future, serial, seed, offers, extras }) {
  const present = (byBlank) => Object.fromEntries(doc.blanks.map(({ id }) => [id, byBlank[id]]));
  const suggestions = { offers: present(offers), extras: present(extras) };
  return {
    format: SESSION_FORMAT,
    doc,
    serial,
    seed,
    past: packSteps(doc, past),
    future: packSteps(doc, future),
    ...(JSON.stringify(suggestions).length < SESSION_OFFERS && suggestions),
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
