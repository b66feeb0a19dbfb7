// What the engine has offered for each blank, and whether it still suits the text.

import { active, draft, emit, on, optionsOf } from "./draft.js";
import { renumbered } from "./numbering.js";

export const COLUMNS = ["unmodified", "steered"];
export const perColumn = (make) => Object.fromEntries(COLUMNS.map((column) => [column, make(column)]));

const CONTEXT = 400; // about as far as the model reads on each side of a blank

/**
 * By blank id. `fills` (one for each candidate) and `alternatives` have a list per column. `result` is where they came
 * from, and `ids` are that result's blanks. `suits` holds the surroundings that the offer is good for: those it was
 * made in, and what accepting its neighbours has made of them.
 */
const offers = new Map();

const around = (text, { start, end }) => text.slice(Math.max(start - CONTEXT, 0), end + CONTEXT);

export const offered = (blank) => offers.has(blank.id);
export const isStale = (blank) => offered(blank) && !offers.get(blank.id).suits.has(around(draft.text, blank));
export const rewriting = () => draft.blanks.some((blank) => blank.rewrite);
export const forget = (blank) => offers.delete(blank.id);

/** What the blank's request set for it under `field`, which is "options" or "locked". */
function askedOf(blank, field) {
  const offer = offers.get(blank.id);
  return offer?.result.settings[field]?.[offer.ids.indexOf(blank.id)];
}

/**
 * The result behind these blanks' offers: scores, seed, settings and versions. Retraining learns from an accepted edit
 * what each fill was steered towards, so the settings are renumbered for these blanks, and give their own attributes
 * where they all have the same.
 */
export function resultOf(blanks) {
  const result = offers.get(blanks.find(offered)?.id)?.result;
  if (!result) return undefined;
  const byIndex = (field) => Object.fromEntries(blanks.map((blank, index) => [index, askedOf(blank, field)]));
  const [first, ...others] = blanks.map(
    (blank) =>
      askedOf(blank, "options")?.attributes ??
      (blank.attributes?.length ? blank.attributes : result.settings.attributes),
  );
  const attributes = others.every((own) => String(own) === String(first)) ? first : result.settings.attributes;
  return {
    ...result,
    settings: { ...result.settings, attributes, options: byIndex("options"), locked: byIndex("locked") },
  };
}

/** Takes in the progress of a request for `blanks`, as they lay in `text`. */
export function receive(text, blanks, { done, result, notes }) {
  const ids = blanks.map((blank) => blank.id);
  blanks.slice(0, done).forEach((blank, index) =>
    offers.set(blank.id, {
      fills: perColumn((column) => result[column].map((candidate) => candidate.fills[index])),
      alternatives: result.blanks[index].alternatives,
      suits: new Set([around(text, blank)]),
      result,
      notes,
      ids,
    }),
  );
  emit("offers");
}

/** Puts the alternatives of a result for this one blank ahead of those it has. The candidates stay. */
export function receiveMore(text, blank, progress) {
  const offer = offers.get(blank.id);
  if (!offer) return receive(text, [blank], progress);
  const fresh = progress.result.blanks[0].alternatives;
  offer.alternatives = perColumn((column) => [...new Set([...fresh[column], ...offer.alternatives[column]])]);
  emit("offers");
}

/** Runs `change`, which takes up suggestions, without making the rest of them stale. */
export function keepingOffers(change) {
  const good = new Set(draft.blanks.filter((blank) => offered(blank) && !isStale(blank)).map((blank) => blank.id));
  change();
  for (const blank of draft.blanks) if (good.has(blank.id)) offers.get(blank.id).suits.add(around(draft.text, blank));
  emit("offers");
}

export function alternatives(blank, column) {
  const { dismissed = [] } = optionsOf(blank);
  return offers.get(blank.id)?.alternatives[column].filter((fill) => !dismissed.includes(fill)) ?? [];
}

/** What candidate number `rank` puts in the blank; undefined while there is nothing to put. */
export function fillOf(blank, column, rank) {
  const { lock, dismissed = [] } = optionsOf(blank);
  const fills = offers.get(blank.id)?.fills[column] ?? [];
  const fill = fills[rank] ?? fills[0];
  return lock ?? (fill === undefined || dismissed.includes(fill) ? alternatives(blank, column)[0] : fill);
}

/** The tokens of `fill`, if gradient steering wrote it for candidate number `rank`. */
export function tokensOf(blank, column, rank, fill) {
  const offer = offers.get(blank.id);
  const [candidate, index] = [offer?.result[column][rank], offer?.ids.indexOf(blank.id)];
  return (candidate?.fills[index] === fill && candidate?.tokens?.[index]) || [];
}

export const bestFill = (blank) => fillOf(blank, "steered", 0) ?? fillOf(blank, "unmodified", 0);

/** Words a note or refusal about a request for the blanks `ids` with the page's numbers. Null if they are all gone. */
export const renumber = (said, ids) =>
  renumbered(said, (index) => active().findIndex((blank) => blank.id === ids[index]) + 1);

export function notesOn(blanks) {
  const offer = offers.get(blanks.findLast(offered)?.id);
  return offer?.notes.map((note) => renumber(note, offer.ids)).filter(Boolean) ?? [];
}

on("load", () => offers.clear());
