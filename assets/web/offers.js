// Asking the engine for fills, and what it has offered for each blank.

import { plural } from "./dom.js";
import {
  active, draft, emit, findBlanks, hold, inHand, newBlank, on, optionsOf, setBlanks, setOptions, wordsOf,
} from "./draft.js";
import { runJob, say, stop } from "./jobs.js";
import { site } from "./server.js";
import { attributes, chosenSeed, randomSeed, requestSettings } from "./settings.js";
import { countWords, difference, follow, fromServer, overlap, splice } from "./text.js";

export const COLUMNS = ["unmodified", "steered"];
export const perColumn = (make) => Object.fromEntries(COLUMNS.map((column) => [column, make(column)]));

/** By blank id: `{fills, alternatives}`, each with a list per column. `fills` has one entry per candidate. */
const offers = new Map();
/** The texts that the offers still suit: the one they were made for, and what accepting them has made of it. */
let suited = new Set();
/** The newest result: scores, notes, seed, settings and versions. */
export let latest = null;

export const offered = (blank) => offers.has(blank.id);
export const isStale = () => active().some(offered) && !suited.has(draft.text);
export const rewriting = () => draft.blanks.some((blank) => blank.rewrite);

/** Runs `change`, which takes up suggestions, without making the rest of them stale. */
export function keepingOffers(change) {
  const suits = suited.has(draft.text);
  change();
  if (suits) suited.add(draft.text);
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

export const bestFill = (blank) => fillOf(blank, "steered", 0) ?? fillOf(blank, "unmodified", 0);

function requestOptions(blank) {
  const { kind, keywords, attributes: own, dismissed, was, keep } = optionsOf(blank);
  return { kind, keywords, attributes: own, dismissed, like: keep ? was : undefined };
}

function receive(blanks, { done, result }, text) {
  blanks.slice(0, done).forEach((blank, index) => offers.set(blank.id, {
    fills: perColumn((column) => result[column].map((candidate) => candidate.fills[index])),
    alternatives: result.blanks[index].alternatives,
  }));
  latest = result;
  if (!suited.has(text)) suited = new Set([text]);
  emit("offers");
}

const timing = () => `in ${latest.seconds.toFixed(1)} s · seed ${latest.seed}`;

function fillWith(seed) {
  return runJob("Filling…", async (signal, results) => {
    await findBlanks(signal);
    signal.throwIfAborted();
    if (rewriting()) setBlanks(draft.blanks.filter((blank) => !blank.rewrite));
    const { text, blanks } = draft;
    const byIndex = (value) => Object.fromEntries(blanks.slice(0, site.limits.blanks).map((blank, index) => [index, value(blank)]));
    const request = {
      ...requestSettings(),
      draft: text,
      seed,
      locked: byIndex((blank) => optionsOf(blank).lock),
      options: byIndex(requestOptions),
    };
    for await (const progress of results("fill", request)) receive(blanks, progress, text);
    return `Filled ${plural(blanks.length, "blank")} ${timing()}`;
  });
}

export const fill = () => fillWith(chosenSeed() ?? randomSeed());

/** After a change of setting. The seed stays, so only what the change touches comes out differently. */
export async function refill() {
  if (latest && !rewriting() && draft.blanks.some(offered)) await fillWith(chosenSeed() ?? latest.seed);
}

/** Offers other words for the spans of `part` (or of the whole text) that pull against the attribute. */
export function rewrite(part) {
  if (!attributes().length) throw new Error("Choose an attribute to rewrite towards.");
  const { start, end } = part ?? { start: 0, end: draft.text.length };
  const text = draft.text;
  const request = { ...requestSettings(), draft: text.slice(start, end), seed: chosenSeed() ?? randomSeed() };
  return runJob("Rewriting…", async (_, results) => {
    let spans = null;
    for await (const progress of results("rewrite", request)) {
      if (!spans) {
        spans = progress.result.blanks
          .map(fromServer(request.draft, start))
          .map((span) => newBlank({ start: span.start, end: span.end, kind: span.kind, rewrite: true }));
        const typed = draft.blanks.filter((blank) => !blank.rewrite);
        // The writer may have typed since; a span in what they changed is dropped.
        const kept = text === draft.text ? spans : follow(spans, [difference(text, draft.text)]);
        setBlanks([...typed, ...kept.filter((span) => !typed.some((blank) => overlap(blank, span)))]);
        if (rewriting()) hold(inHand());
      }
      receive(spans, progress, text);
    }
    return spans?.length ? `Found ${plural(spans.length, "change")} ${timing()}` : "Nothing to change.";
  });
}

/** Leaves the writer's own words in these spans of a rewrite. */
export function decline(spans) {
  const next = active().find((span) => span.start > spans.at(-1).start);
  if (spans.length === active().length) stop("");
  setBlanks(draft.blanks.filter((blank) => !spans.includes(blank)));
  if (next) hold(next);
  else say("");
}

function lengthLimits(length, words) {
  if (length === "shorter") return { max_words: Math.min(Math.max(1, Math.ceil(words * 0.7) - (words < 4 ? 1 : 0)), site.limits.words) };
  if (length === "longer") return { min_words: Math.min(Math.max(words + 1, Math.ceil(words * 1.3)), site.limits.words) };
  return {};
}

/**
 * New alternatives for one blank, "shorter" or "longer" than the fill `than` if asked. The request holds this blank
 * alone, with the others' best fills standing in them.
 */
export function more(blank, length, than = bestFill(blank) ?? "") {
  const changes = draft.blanks.map((other) => ({
    ...other,
    text: other.id === blank.id
      ? (other.rewrite ? "___" : wordsOf(other))
      : bestFill(other) ?? (other.rewrite ? wordsOf(other) : "…"),
  }));
  const own = requestOptions(blank);
  const before = offers.get(blank.id);
  const seen = COLUMNS.flatMap((column) => before?.alternatives[column].toReversed() ?? []);
  const kind = own.kind ?? blank.kind;
  const options = {
    ...own,
    ...lengthLimits(length, countWords(than)),
    kind: length === "longer" && kind === "word" ? "phrase" : kind,
    dismissed: [...new Set([...(own.dismissed ?? []), ...seen.toReversed()])].slice(0, site.limits.dismissed),
  };
  const text = draft.text;
  const request = { ...requestSettings(), draft: splice(text, changes), seed: randomSeed(), options: { 0: options } };
  return runJob("Looking for more…", async (_, results) => {
    let found = [];
    for await (const { done, result } of results("fill", request)) {
      if (!done) continue;
      const fresh = result.blanks[0].alternatives;
      found = COLUMNS.flatMap((column) => fresh[column]).filter((one) => !seen.includes(one));
      if (!active().some(offered)) [latest, suited] = [result, new Set([text])];
      offers.set(blank.id, {
        fills: before?.fills ?? perColumn((column) => result[column].map((candidate) => candidate.fills[0])),
        alternatives: perColumn((column) => [...new Set([...fresh[column], ...(before?.alternatives[column] ?? [])])]),
      });
      emit("offers");
    }
    return found.length ? `Found ${new Set(found).size} more.` : "Found nothing new.";
  });
}

/** Sets options on a blank and brings its suggestions, and its neighbours', into line. */
export async function adjust(blank, changed) {
  setOptions(blank, changed);
  if (!blank.rewrite) return refill();
  if ("lock" in changed || "dismissed" in changed) return;
  offers.delete(blank.id);
  return more(blank);
}

export function dismiss(blank, words) {
  const { dismissed = [], lock } = optionsOf(blank);
  return adjust(blank, {
    dismissed: [...dismissed, words].slice(-site.limits.dismissed),
    lock: lock === words ? undefined : lock,
  });
}

on("load", () => {
  stop();
  say("");
  offers.clear();
  latest = null;
});
