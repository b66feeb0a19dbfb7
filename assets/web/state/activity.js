// What is running, what it came to, and what went wrong.

/** @import {Job, State} from "./model.js" */

import { blankOf, contextOf } from "./doc.js";

/** These lanes make suggestions, and Stop ends them. Each lane runs one job at a time. */
export const SUGGESTING = ["more", "rewrite", "fill"];
const FAULTS_OF_THE_TEXT = ["no-blank", "only-blanks", "too-many-blanks", "invalid"];
const NEAR = 30;

/** @type {(state: State) => Job | undefined} */
export const suggesting = (state) => SUGGESTING.map((lane) => state.jobs[lane]).find(Boolean);

export const jobStarted = (state, lane, label) => ({
  ...state,
  jobs: { ...state.jobs, [lane]: { label } },
  outcome: "",
  problem: null,
});

/** @type {(state: State, lane: string, changed: Partial<Job>) => State} */
export const jobMoved = (state, lane, changed) => ({
  ...state,
  jobs: { ...state.jobs, [lane]: { ...state.jobs[lane], ...changed } },
});

export const jobEnded = (state, lane, outcome = "") => ({
  ...state,
  jobs: { ...state.jobs, [lane]: undefined },
  wanted: lane === "fill" ? [] : state.wanted,
  outcome: outcome || state.outcome,
});

export const loadingChanged = (state, loading) => ({ ...state, loading });

/** What would have to change for a problem to be put right: its blanks, or else the text or the selection. */
function causeOf({ doc }, { ids, textual }) {
  const blanks = ids.map((id) => blankOf(doc, id));
  if (blanks.length)
    return JSON.stringify(blanks.map((blank) => blank && [contextOf(doc, blank, NEAR), blank.options]));
  return textual ? `${doc.text.length} ${doc.selection}` : "";
}

/**
 * An error that the page raised itself has no `status`, and is about what the writer has just done.
 *
 * @type {(state: State, error: {message: string, code?: string, status?: number, ids?: string[]}) => State}
 */
export function failed(state, { message, code, status, ids = [] }) {
  const about = { ids, textual: status === undefined || FAULTS_OF_THE_TEXT.includes(code) };
  return { ...state, problem: { message, ...about, cause: causeOf(state, about), settings: state.doc.settings } };
}

export const problemClosed = (state) => ({ ...state, problem: null });

/** @type {(state: State) => State} Drops the problem once its cause has changed. It follows every action. */
export function withoutSolvedProblem(state) {
  const { problem, doc } = state;
  const solved = problem && (problem.settings !== doc.settings || problem.cause !== causeOf(state, problem));
  return solved ? problemClosed(state) : state;
}
