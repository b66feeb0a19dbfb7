// Asking the engine for fills, rewrites and more alternatives.
//
// A long draft is filled a section at a time (see passages.js), starting with the blank in hand. So the writer waits
// for one section only, its scores are its own, and a lock in one section leaves the others alone.

import { plural } from "./dom.js";
import {
  active,
  draft,
  findBlanks,
  hold,
  inHand,
  newBlank,
  on,
  optionsOf,
  setBlanks,
  setOptions,
  wordsOf,
} from "./draft.js";
import { runJob, say, stop } from "./jobs.js";
import {
  alternatives,
  bestFill,
  COLUMNS,
  forget,
  offered,
  receive,
  receiveMore,
  renumber,
  resultOf,
  rewriting,
} from "./offers.js";
import { sections } from "./passages.js";
import { usable } from "./picker.js";
import { site } from "./server.js";
import { attributes, chosenSeed, randomSeed, requestSettings } from "./settings.js";
import { countWords, difference, follow, fromServer, overlap, splice } from "./text.js";

const UNFILLED = "…"; // stands in a blank that is not part of the request

/** The ids of the blanks that are waiting for their turn. It outlasts a job that gives way to another. */
const wanted = new Set();
let seed = null;
let lastRewrite = null;

const want = (blanks) => blanks.forEach((blank) => wanted.add(blank.id));
const timing = (seconds, used) => `in ${seconds.toFixed(1)} s · seed ${used}`;

function requestOptions(blank) {
  const { kind, keywords, attributes: own, dismissed, was, keep } = optionsOf(blank);
  return { kind, keywords, attributes: own && usable(own), dismissed, like: keep ? was : undefined };
}

/** The draft with `standIn(blank)` in every blank but these. */
function isolate(blanks, standIn) {
  const ids = new Set(blanks.map((blank) => blank.id));
  const words = (blank) => (!ids.has(blank.id) ? standIn(blank) : blank.rewrite ? "___" : wordsOf(blank));
  return splice(
    draft.text,
    draft.blanks.map((blank) => ({ ...blank, text: words(blank) })),
  );
}

function sectionRequest(section) {
  const byIndex = (value) =>
    Object.fromEntries(section.slice(0, site.limits.blanks).map((blank, index) => [index, value(blank)]));
  const alone = section.length < draft.blanks.length;
  return {
    ...requestSettings(),
    draft: isolate(section, (blank) => optionsOf(blank).lock ?? UNFILLED),
    seed: chosenSeed() ?? seed,
    locked: byIndex((blank) => optionsOf(blank).lock),
    // A stand-in could change what kind of blank its neighbour seems to be.
    options: byIndex((blank) => ({
      ...requestOptions(blank),
      ...(alone && { kind: optionsOf(blank).kind ?? blank.kind }),
    })),
  };
}

/** The first waiting section from the blank in hand on. Too many blanks go as one request, for the engine to refuse. */
function nextSection() {
  const all = draft.blanks.length > site.limits.blanks ? [draft.blanks] : sections(draft.text, draft.blanks);
  const waiting = all.filter((section) => section.some((blank) => wanted.has(blank.id)));
  return waiting.find((section) => section.at(-1).start >= inHand().start) ?? waiting[0];
}

/** Fills the waiting blanks. A fault in one blank is raised at the end, so that the other sections are filled. */
async function fillWanted(job, first) {
  let [done, seconds, fault] = [0, 0, null];
  for (let section = first ?? nextSection(); section; section = nextSection()) {
    const [text, request] = [draft.text, sectionRequest(section)];
    const total = done + draft.blanks.filter((blank) => wanted.has(blank.id) || section.includes(blank)).length;
    try {
      for await (const progress of job.results("fill", request)) {
        receive(text, section, progress);
        job.count(done + progress.done, total);
      }
      seconds += resultOf(section).seconds;
    } catch (error) {
      if (job.signal.aborted) throw error;
      fault ??= new Error(
        renumber(
          error,
          section.map((blank) => blank.id),
        ) ?? error.message,
      );
      if (!error.blanks?.length) wanted.clear();
    }
    for (const blank of section) wanted.delete(blank.id);
    done += section.length;
    await findBlanks(job.signal);
  }
  if (fault) throw fault;
  return done ? `Filled ${plural(done, "blank")} ${timing(seconds, chosenSeed() ?? seed)}` : "";
}

/** Fills the blanks that `choose` picks. With none in the draft, the engine says what to do. */
function fillChosen(choose, started) {
  return runJob("Filling…", async (job) => {
    await findBlanks(job.signal);
    job.signal.throwIfAborted();
    if (rewriting()) setBlanks(draft.blanks.filter((blank) => !blank.rewrite));
    want(draft.blanks.filter(choose));
    started?.();
    return fillWanted(job, draft.blanks.length ? undefined : []);
  });
}

/** With a new seed. `started` is called once the blanks are known. */
export function fill(choose = () => true, started = undefined) {
  seed = chosenSeed() ?? randomSeed();
  return fillChosen(choose, started);
}

/** After a change of setting. The seed stays, so only what the change touches comes out differently. */
export async function refill(choose = () => true) {
  const begun = (blank) => offered(blank) || wanted.has(blank.id);
  if (rewriting() || !draft.blanks.filter(choose).some(begun)) return;
  seed ??= randomSeed();
  await fillChosen(choose);
}

/** Repeats the rewrite in hand, or else refills every blank, under the settings as they now are. */
export async function rerun() {
  if (!rewriting()) return refill();
  const { text, part, found, used } = lastRewrite;
  if (text === draft.text && attributes().length) await rewrite(part, found, used);
}

/** Offers other words for the spans of `part` (or of the whole text) that pull against the attribute. */
export function rewrite(part, found, used = randomSeed()) {
  if (!attributes().length) throw new Error("Choose an attribute to rewrite towards.");
  const { start, end } = part ?? { start: 0, end: draft.text.length };
  const text = draft.text;
  const request = { ...requestSettings(), draft: text.slice(start, end), seed: chosenSeed() ?? used };
  lastRewrite = { text, part, found, used };
  wanted.clear();
  return runJob("Rewriting…", async (job) => {
    let [spans, result] = [null, null];
    for await (const progress of job.results("rewrite", request)) {
      ({ result } = progress);
      if (!spans) {
        spans = result.blanks
          .map(fromServer(request.draft, start))
          .map((span) => newBlank({ start: span.start, end: span.end, kind: span.kind, rewrite: true }));
        const typed = draft.blanks.filter((blank) => !blank.rewrite);
        // The writer may have typed since; a span in what they changed is dropped.
        const kept = text === draft.text ? spans : follow(spans, [difference(text, draft.text)]);
        setBlanks([...typed, ...kept.filter((span) => !typed.some((blank) => overlap(blank, span)))]);
        if (rewriting() && text === draft.text) found();
      }
      receive(text, spans, progress);
      job.count(progress.done, progress.total);
    }
    return spans.length
      ? `Found ${plural(spans.length, "change")} ${timing(result.seconds, result.seed)}`
      : result.notes.join(" ");
  });
}

/** Leaves the writer's own words in these spans of a rewrite. */
export function decline(spans) {
  const next = active().find((span) => span.start > spans.at(-1).start);
  if (spans.length === active().length) stop("");
  setBlanks(draft.blanks.filter((blank) => !spans.includes(blank)));
  if (next) hold(next);
}

function lengthLimits(length, words) {
  const bounded = (count) => Math.min(Math.max(count, 1), site.limits.words);
  if (length === "shorter") return { max_words: bounded(Math.min(words - 1, Math.ceil(words * 0.7))) };
  if (length === "longer") return { min_words: bounded(Math.max(words + 1, Math.ceil(words * 1.3))) };
  return {};
}

/** New alternatives for one blank, "shorter" or "longer" than the fill `than` if asked, among the others' best fills. */
export function more(blank, length, than = bestFill(blank) ?? "") {
  const own = requestOptions(blank);
  const seen = COLUMNS.flatMap((column) => alternatives(blank, column));
  const kind = own.kind ?? blank.kind;
  const ruledOut = [...(own.dismissed ?? []), ...(blank.rewrite ? [wordsOf(blank)] : []), ...seen];
  const options = {
    ...own,
    ...lengthLimits(length, countWords(than)),
    kind: length === "longer" && kind === "word" ? "phrase" : kind,
    dismissed: [...new Set(ruledOut)].slice(0, site.limits.dismissed),
  };
  const text = draft.text;
  const request = {
    ...requestSettings(),
    draft: isolate([blank], (other) => bestFill(other) ?? (other.rewrite ? wordsOf(other) : UNFILLED)),
    seed: randomSeed(),
    options: { 0: options },
  };
  return runJob("Looking for more…", async (job) => {
    try {
      for await (const progress of job.results("fill", request)) receiveMore(text, blank, progress);
    } catch (error) {
      throw job.signal.aborted ? error : new Error(renumber(error, [blank.id]) ?? error.message);
    }
    const found = new Set(COLUMNS.flatMap((column) => alternatives(blank, column))).size - new Set(seen).size;
    return (!rewriting() && (await fillWanted(job))) || (found ? `Found ${found} more.` : "Found nothing new.");
  });
}

/** Sets options on a blank and brings its suggestions, and its neighbours', into line. */
export async function adjust(blank, changed) {
  setOptions(blank, changed);
  if (!blank.rewrite) return refill((other) => other.id === blank.id);
  if ("lock" in changed || "dismissed" in changed) return;
  forget(blank);
  return more(blank);
}

export function dismiss(blank, words) {
  const { dismissed = [], lock } = optionsOf(blank);
  return adjust(blank, {
    dismissed: [...dismissed, words].slice(-site.limits.dismissed),
    lock: lock === words ? undefined : lock,
  });
}

on("stopped", () => wanted.clear());
on("load", () => (stop(""), wanted.clear(), say("")));
