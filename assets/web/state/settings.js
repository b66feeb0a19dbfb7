// What the settings come to: the aims that can steer, the model that will answer, and any value that cannot be sent.

/** @import {Blank, State} from "./model.js" */

import { shownLabel } from "../labels.js";
import { splitList } from "../text.js";

export const [QUICK, CAREFUL, SERVER] = ["t5", "careful", "server"];
export const TONE = "tone:";

const canonical = (name) =>
  name
    .trim()
    .toLowerCase()
    .replace(/[\s_-]+/g, "-");

export function parseAim(aim) {
  const [choice, weight = 1] = aim.split("=");
  return { choice, weight: Number(weight) };
}

/** The attribute and the label that an aim names, as the server spells them. Undefined if it has no such label. */
export function lookUp(site, aim) {
  const [name, asked = ""] = parseAim(aim).choice.split(":").map(canonical);
  const attribute = site.attributes.find((each) => canonical(each.name) === name);
  const label = attribute?.labels.find((each) => canonical(each) === asked);
  return label === undefined ? undefined : { attribute, label };
}

/** Whether the aim is a tone in the writer's own words. */
export const isTone = (site, aim) => aim.startsWith(TONE) && !lookUp(site, aim);

function labelOf(site, aim) {
  const known = lookUp(site, aim);
  return known ? shownLabel(known.attribute, known.label) : parseAim(aim).choice.slice(aim.indexOf(":") + 1);
}

/** Gives "sentiment:very-negative=2" as "sentiment: very negative". */
export const nameOf = (site, aim) => `${aim.split(":")[0]}: ${labelOf(site, aim)}`;

/** What a sentence that meets the aims is said to be. */
export function wording(site, aims) {
  if (aims.length !== 1) return "like the blend";
  return `${parseAim(aims[0]).weight < 0 ? "not " : ""}${labelOf(site, aims[0])}`;
}

/** @param {State} state */
export function chosenModel({ doc, careful, site }) {
  const model = doc.settings.model.trim();
  return model || (careful.default && (careful.state === "ready" || careful.may_fetch) ? CAREFUL : site.defaults.model);
}

/** The quick model stands in for the careful one until that has been fetched. */
export function workingModel(state) {
  const model = chosenModel(state);
  return model === CAREFUL && state.careful.state !== "ready" ? QUICK : model;
}

/** The aims that can steer now. One whose attribute was deleted stays in the draft, since it may be imported again. */
export function usable(state, aims = state.doc.settings.attribute) {
  const steers = (aim) => (isTone(state.site, aim) ? workingModel(state) !== QUICK : lookUp(state.site, aim));
  return aims.filter((aim) => parseAim(aim).weight && steers(aim));
}

/** @type {(state: State) => string[]} Every aim in the settings and on the blanks. */
export const allAims = ({ doc }) => [
  ...doc.settings.attribute,
  ...doc.blanks.flatMap((blank) => blank.options.attributes ?? []),
];

/** @param {State} state */
function settingsFor(state) {
  const { settings } = state.doc;
  const { relevance, fluency, method, spelling, goal } = settings;
  const shared = { relevance, fluency, method, spelling, note: settings.note.trim(), avoid: splitList(settings.avoid) };
  const fill = { ...shared, model: workingModel(state), attributes: usable(state) };
  const rewrite = {
    ...fill,
    attributes: !goal || settings.goalSteered ? fill.attributes : [],
    ...(goal === "instruction" ? { instruction: settings.goalInstruction.trim() } : { goal: goal || undefined }),
    keep_claims: !settings.turnClaims,
  };
  const withBasis = (request) => ({ request, basis: JSON.stringify(request) });
  return { fill: withBasis({ ...fill, instruction: settings.instruction.trim() }), rewrite: withBasis(rewrite) };
}

const remembered = new WeakMap();

/**
 * The part of a request that the settings make up, and its `basis`: a string that is equal where the settings are.
 * It is remembered, since every keystroke asks for it and a notebook can be long.
 *
 * @type {(state: State, origin: Blank["origin"]) => {request: any, basis: string}}
 */
export function requestSettings(state, origin) {
  const { doc, site, careful } = state;
  let known = remembered.get(doc.settings);
  if (known?.site !== site || known.careful !== careful) {
    remembered.set(doc.settings, (known = { site, careful, ...settingsFor(state) }));
  }
  return origin === "rewrite" ? known.rewrite : known.fill;
}

/** @type {(state: State, blank: Blank) => any} The options that shape a blank's fills, as a request gives them. */
export function requestOptions(state, { options: { kind, keywords, attributes, instruction, was, keep } }) {
  return {
    kind,
    keywords,
    attributes: attributes && usable(state, attributes),
    instruction: instruction?.trim() || undefined,
    like: keep ? was : undefined,
  };
}

function listFault(terms, most, longest, noun) {
  const long = terms.find((term) => [...term].length > longest);
  if (long) return `“${[...long].slice(0, 20).join("")}…” is too long. Separate words and short phrases with commas.`;
  return terms.length > most ? `There are ${terms.length} ${noun}, and the limit is ${most}. Remove some.` : "";
}

/** @param {State} state Says, by field, what must be corrected before anything is asked for. */
export const settingFaults = ({ doc: { settings }, site: { limits } }) => ({
  avoid: listFault(splitList(settings.avoid), limits.avoided, limits.term, "words to avoid"),
  seed: /^\d{0,15}$/.test(settings.seed.trim()) ? "" : "The seed must be a whole number of up to 15 digits, or empty.",
});

/** @type {(state: State, blank: Blank) => string} */
export const keywordFault = ({ site: { limits } }, blank) =>
  listFault(blank.options.keywords ?? [], limits.keywords, limits.term, "keywords");
