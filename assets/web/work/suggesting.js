// Asks the engine for fills, rewrites and more alternatives, and asks again when the settings change.

import { plural } from "../dom.js";
import { fillsArrived, moreArrived, rewriteArrived, rewriteEnded, sectionEnded } from "../state/answers.js";
import { blankOf, idsOf, ofOrigin, selectedWords } from "../state/doc.js";
import { COLUMNS } from "../state/model.js";
import { alternatives, numberOf, offerFor, outdated, renumber, staleness } from "../state/offers.js";
import { interimTicket, moreTicket, nextSection, rewriteTicket, sectionTicket } from "../state/requests.js";
import { keywordFault, requestSettings, settingFaults } from "../state/settings.js";
import { beginRewrite, want } from "../state/writing.js";
import { act, state, watch } from "../store.js";
import { withBlanksFound } from "./blanks.js";
import { end, guarded, randomSeed, runJob, ticketId } from "./jobs.js";

const timing = (seconds) => `in ${seconds.toFixed(1)} s`;
const fixedSeed = () => (state.doc.settings.seed.trim() ? Number(state.doc.settings.seed) : undefined);

/** Refuses, in the words that stand beside the field, what the engine would refuse in its own. */
function check(blanks = []) {
  const [fault] = Object.values(settingFaults(state)).filter(Boolean);
  if (fault) throw Object.assign(new Error(fault), { status: 400 });
  const index = blanks.findIndex((blank) => keywordFault(state, blank));
  if (index < 0) return;
  const message = `Blank ${numberOf(state.doc, blankOf(state.doc, blanks[index].id))}: ${keywordFault(state, blanks[index])}`;
  throw Object.assign(new Error(message), { blanks: [index] });
}

/** Gives a refusal the page's numbers and ids for its blanks. */
function placed(error, blanks) {
  if (error.name === "AbortError" || !error.blanks) return error;
  const ids = idsOf(blanks);
  const message = renumber(state.doc, error, ids) ?? error.message;
  return Object.assign(error, { message, ids: error.blanks.map((index) => ids[index]) });
}

/** Returns the seconds that the engine took. */
async function fillSection(job, ticket, onDone) {
  let seconds = 0;
  check(ticket.blanks);
  job.report({ ids: idsOf(ticket.blanks), label: "Filling…" });
  const interim = interimTicket(ticket);
  if (interim) {
    try {
      for await (const progress of job.results("fill", interim.request)) act(fillsArrived, interim, progress);
      job.report({ label: "Quick suggestions are in. Careful ones are on their way…" });
    } catch {
      job.signal.throwIfAborted(); // Any other fault is the careful request's to report, if it has it too.
    }
  }
  for await (const progress of job.results("fill", ticket.request)) {
    act(fillsArrived, ticket, progress);
    onDone(progress.done);
    ({ seconds } = progress.result);
  }
  return seconds;
}

/** Fills the waiting blanks. A fault in one blank is raised at the end, so that the other sections are filled. */
async function fillWanted(job, read) {
  let [done, seconds, fault, onlyContinued] = [0, 0, null, true];
  for (
    let section;
    (section = nextSection({ ...read, wanted: state.wanted }));
    read = await withBlanksFound(job.signal)
  ) {
    const ids = idsOf(section);
    const total = done + read.doc.blanks.filter(({ id }) => state.wanted.includes(id) || ids.includes(id)).length;
    const ticket = sectionTicket({ ...read, seed: fixedSeed() ?? state.seed }, section, ticketId());
    try {
      seconds += await fillSection(job, ticket, (count) => job.report({ done: done + count, total }));
    } catch (error) {
      if (!error.blanks?.length) throw error;
      fault ??= placed(error, section);
    }
    job.signal.throwIfAborted();
    act(sectionEnded, ids);
    done += section.length;
    onlyContinued &&= section[0].origin === "continue";
  }
  if (fault) throw fault;
  if (!done) return "";
  return `${onlyContinued ? "Found ways to go on" : `Filled ${plural(done, "blank")}`} ${timing(seconds)}`;
}

/**
 * Fills the blanks that `choose` picks, with a new seed. With none in the draft, the engine says what to do.
 * `onFound` is called once it is known where the blanks are, unless the writer has typed on by then.
 */
export function fill({ choose = (blank) => blank.origin === "typed", onFound = () => {} } = {}) {
  check();
  return runJob("fill", "Filling…", async (job) => {
    const read = await withBlanksFound(job.signal);
    const chosen = state.doc.blanks.filter(choose);
    act(want, chosen, fixedSeed() ?? randomSeed());
    if (state.doc.parsed) onFound();
    if (!chosen.length) await fillSection(job, sectionTicket(read, [], ticketId()), () => {});
    return fillWanted(job, read);
  });
}

const resumeFilling = () =>
  runJob("fill", "Filling…", async (job) => fillWanted(job, await withBlanksFound(job.signal)));

/** Fills these blanks again with the same seed, so that only what has changed comes out differently. */
export async function refill(blanks) {
  const begun = blanks.filter((blank) => offerFor(state, blank) || state.wanted.includes(blank.id));
  const chosen = begun.filter((blank) => blank.origin !== "rewrite");
  if (!chosen.length) return;
  check();
  act(want, chosen);
  await resumeFilling();
}

function checkRewrite() {
  check();
  const { attributes, goal, instruction } = requestSettings(state, "rewrite").request;
  if (instruction === "") throw new Error("Type what the rewrite should do.");
  if (!attributes.length && !goal && !instruction) throw new Error("Choose an attribute or a goal to rewrite towards.");
}

function runRewrite() {
  const ticket = rewriteTicket(state);
  return runJob("rewrite", "Rewriting…", async (job) => {
    let result = null;
    try {
      for await (const progress of job.results("rewrite", ticket.request)) {
        act(rewriteArrived, ticket, progress);
        job.report({ done: progress.done, total: progress.total });
        ({ result } = progress);
      }
    } finally {
      act(rewriteEnded, ticket.id);
    }
    const found = ofOrigin(state.doc, "rewrite").length;
    if (!result.blanks.length) return result.notes.join(" ") || "Nothing needs to change.";
    return `Found ${found ? plural(found, "change") : "no further change"} ${timing(result.seconds)}`;
  });
}

/** Rewrites the selection. Without one, it rewrites the same part again, or else the whole draft. */
export function rewrite() {
  checkRewrite();
  act(beginRewrite, selectedWords(state.doc) ?? state.doc.rewrite?.part ?? null, fixedSeed() ?? randomSeed());
  return runRewrite();
}

async function rewriteAgain() {
  const { rewrite } = state.doc;
  const { basis, request } = requestSettings(state, "rewrite");
  if (!rewrite || rewrite.basis === basis || request.instruction === "") return;
  checkRewrite();
  act(beginRewrite, rewrite.part, fixedSeed() ?? rewrite.seed, true);
  await runRewrite();
}

/** Asks for new alternatives for one blank, "shorter" or "longer" than the words `than` if a length is given. */
export function more(id, length = undefined, than = undefined) {
  const count = (blank) =>
    blank && new Set(COLUMNS.flatMap((column) => alternatives(state, blank, column)).map((pick) => pick.fill)).size;
  return runJob("more", "Looking for more…", async (job) => {
    const read = await withBlanksFound(job.signal);
    const blank = blankOf(read.doc, id);
    if (!blank) return "";
    const before = count(blank);
    try {
      check([blank]);
      const ticket = moreTicket(read, blank, ticketId(), { seed: randomSeed(), length, than });
      for await (const progress of job.results("fill", ticket.request)) act(moreArrived, ticket, progress);
    } catch (error) {
      throw placed(error, [blank]);
    }
    const found = count(blankOf(state.doc, id)) - before;
    return found > 0 ? `Found ${found} more.` : "Found nothing new.";
  });
}

/** Brings a blank's suggestions, and its neighbours', into line with what the writer has set on it. */
export async function refreshBlank(id) {
  const blank = blankOf(state.doc, id);
  if (!blank || keywordFault(state, blank)) return;
  if (blank.origin !== "rewrite") await refill([blank]);
  else if (staleness(state, blank) === "settings") await more(id);
}

/** Brings every suggestion into line with the settings. A fault in a field is shown beside it, and nothing is asked. */
export async function refresh() {
  if (Object.values(settingFaults(state)).some(Boolean)) return;
  const affected = state.doc.blanks.filter((blank) => outdated(state, blank) || state.wanted.includes(blank.id));
  await Promise.all([refill(affected), rewriteAgain()]);
}

// Work on something that has left the draft gives way, whether it was accepted, typed over, discarded or undone.
watch(
  ({ doc }) => [doc.blanks, doc.rewrite?.id],
  ({ doc, jobs }) => {
    if (jobs.fill?.ids?.length && !jobs.fill.ids.some((id) => blankOf(doc, id))) guarded(resumeFilling)();
    if (jobs.rewrite && !doc.rewrite) end("rewrite");
  },
);
