// Describes the writer's decisions for the history and for learning, with the settings that made the suggestions.

/** @import {Blank, Card, Offer, Pick, State} from "./model.js" */

import { toServer } from "../text.js";
import { blankOf, passageInHand } from "./doc.js";
import { COLUMNS, perColumn } from "./model.js";
import { alternatives, cardsOf, offerFor } from "./offers.js";
import { requestSettings } from "./settings.js";

const NO_RUN = { settings: { seed: null }, versions: {}, seed: 0, seconds: 0 };

/**
 * Retraining learns what each fill was steered towards. So the settings are renumbered for these blanks, and give the
 * blanks' own attributes where they all have the same.
 *
 * @type {(blanks: Blank[], offers: Offer[]) => any}
 */
function settingsOf(blanks, offers) {
  const { settings } = offers[0].run;
  const byIndex = (value) =>
    Object.fromEntries(blanks.map((blank, index) => [index, value(offers[index].asked, blank)]));
  const [first, ...others] = blanks.map(
    (blank, index) =>
      offers[index].asked.options.attributes ?? (blank.attributes?.length ? blank.attributes : settings.attributes),
  );
  return {
    ...settings,
    attributes: others.every((own) => String(own) === String(first)) ? first : settings.attributes,
    options: byIndex(({ options }, blank) => ({ ...options, dismissed: blank.options.dismissed ?? [] })),
    locked: byIndex(({ lock }) => lock),
  };
}

/** @param {Card} card A candidate's text is not stored, so it is not sent. Nor is a relevance that was measured on other words. */
function candidateOf({ picks, scores }) {
  const tokens = picks.map((pick) => pick.candidate?.tokens ?? []);
  return {
    text: "",
    fills: picks.map((pick) => pick.suggested),
    relevance: scores?.relevance ?? null,
    fluency: picks.find((pick) => pick.candidate)?.candidate.fluency ?? null,
    tokens: tokens.some((list) => list.length) ? tokens : [],
    doubts: picks.flatMap(({ candidate, suggested }, blank) =>
      (candidate?.doubts ?? []).map(toServer(suggested)).map((doubt) => ({ ...doubt, blank })),
    ),
  };
}

const whole = (card) => card.picks.every((pick) => pick.fill);

/** @type {(state: State, picks: Pick[]) => any} The result as it was shown for these blanks alone. */
export function shownResult(state, picks) {
  const blanks = picks.map(({ id }) => blankOf(state.doc, id));
  const offers = picks.map((pick) => pick.offer);
  return {
    ...(offers[0] ? { ...offers[0].run, settings: settingsOf(blanks, offers) } : NO_RUN),
    ...perColumn((column) => cardsOf(state, blanks, column, offers).filter(whole).map(candidateOf)),
    notes: offers[0]?.notes.map((note) => note.message) ?? [],
    blanks: blanks.map((blank, index) => ({
      kind: blank.options.kind ?? blank.kind ?? "phrase",
      alternatives: perColumn((column) => alternatives(state, blank, column, offers[index]).map((pick) => pick.fill)),
    })),
  };
}

const spansOf = (doc, picks) =>
  picks
    .map(({ id }) => blankOf(doc, id))
    .map(({ start, end }) => ({ start, end }))
    .map(toServer(doc.text));

/** The body for the route `accept`. `state.doc` is the draft just before these picks go in. */
export function acceptEvent(state, picks, result, source) {
  const draft = state.doc.text;
  const blanks = spansOf(state.doc, picks).map((span, index) => ({ ...span, ...result.blanks[index] }));
  const attributes = result.settings.attributes ?? requestSettings(state, "typed").request.attributes;
  const fills = picks.map((pick) => pick.fill);
  return { type: "accept", detail: { draft, fills, attributes, source, result: { ...result, draft, blanks } } };
}

/** See `Choice` in editor.js. Without `place`, no suggestion was singled out. */
export function choiceEvent({ doc }, picks, result, outcome, place = undefined) {
  const { settings, versions } = result;
  const shown = COLUMNS.flatMap((column) => result[column].map(({ fills }, rank) => ({ column, rank, fills })));
  const fills = outcome === "passed" ? [] : picks.map((pick) => pick.fill);
  const made = { attributes: settings.attributes ?? [], settings, versions };
  const chosen = { outcome, column: place?.column ?? null, rank: place?.rank ?? null, fills, shown };
  return { type: "choice", detail: { ...chosen, draft: doc.text, spans: spansOf(doc, picks), ...made } };
}

/**
 * The writer has turned down whatever was offered for these blanks. Only those in the passage in hand were seen.
 *
 * @type {(state: State, blanks: Blank[]) => State["events"]}
 */
export function passEvents(state, blanks) {
  const seen = passageInHand(state.doc).filter((blank) => blanks.includes(blank));
  const picks = seen.map((blank) => ({ id: blank.id, offer: offerFor(state, blank) })).filter((pick) => pick.offer);
  return picks.length ? [choiceEvent(state, picks, shownResult(state, picks), "passed")] : [];
}
