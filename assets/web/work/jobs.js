// Runs long requests, one at a time in each lane, and reports their progress and their failures to the state.

import { call, stream } from "../server.js";
import { failed, jobEnded, jobMoved, jobStarted, loadingChanged, SUGGESTING } from "../state/activity.js";
import { act, state, watch } from "../store.js";

/** Maps a lane to the controller of its job. */
const running = new Map();

export const randomSeed = () => crypto.getRandomValues(new Uint32Array(1))[0] >>> 1;
export const ticketId = () => randomSeed().toString(36);

/** Wraps a listener so that its failure shows beside the suggestions, until its cause has gone. */
export const guarded =
  (action) =>
  async (...values) => {
    try {
      await action(...values);
    } catch (error) {
      if (error.name !== "AbortError") act(failed, error);
    }
  };

/**
 * Runs `work(job)` in place of whatever the lane was running. `job.results(route, request)` yields a route's items, and
 * `job.report(changed)` updates what the page shows of it. What `work` returns is shown when it ends.
 */
export async function runJob(lane, label, work) {
  running.get(lane)?.abort();
  const controller = new AbortController();
  const { signal } = controller;
  const report = (changed) => signal.aborted || act(jobMoved, lane, changed);
  async function* results(route, request) {
    for await (const { item, status = "" } of stream(route, request, signal)) {
      if (status !== (state.jobs[lane]?.status ?? "")) report({ status });
      if (item) yield item;
    }
  }
  running.set(lane, controller);
  act(jobStarted, lane, label);
  let outcome = "";
  try {
    outcome = await work({ signal, report, results });
  } finally {
    if (!signal.aborted) end(lane, outcome);
  }
}

export function end(lane, outcome = "") {
  if (!running.has(lane)) return;
  running.get(lane).abort();
  running.delete(lane);
  act(jobEnded, lane, outcome);
}

export const stop = (outcome = "Stopped.") => SUGGESTING.forEach((lane) => end(lane, outcome));

/** Says what the server is waiting for, until its model is ready. */
export async function watchLoading() {
  const { loading, status } = await call("status").catch(() => ({ loading: false, status: "" }));
  act(loadingChanged, status);
  if (loading) setTimeout(watchLoading, 1000);
}

watch(
  ({ opened }) => [opened],
  () => stop(""),
);
