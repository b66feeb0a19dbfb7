// The one long request that runs at a time, with its progress and its Stop.

import { $ } from "./dom.js";
import { emit } from "./draft.js";
import { call, stream } from "./server.js";

let running = null;
let waitingFor = "";
let outcome = "";

export const busy = () => running !== null;

function show() {
  $("stop").hidden = $("progress").hidden = !running;
  if (running?.done) Object.assign($("progress"), { max: running.total, value: running.done });
  else $("progress").removeAttribute("value");
  const counted = running?.done ? `${running.label} ${running.done} of ${running.total} done` : running?.label;
  const text = running ? running.status || counted : outcome || waitingFor;
  if ($("activity").textContent !== text) $("activity").textContent = text;
}

export function say(text) {
  outcome = text;
  show();
}

/**
 * Runs `work(signal, results)` in place of whatever was running. `results(route, request)` yields the route's
 * progress. What `work` returns is shown when it ends.
 */
export async function runJob(label, work) {
  running?.controller.abort();
  const job = { label, controller: new AbortController() };
  const { signal } = job.controller;
  async function* results(route, request) {
    for await (const { item, status } of stream(route, request, signal)) {
      Object.assign(job, { status }, item && { done: item.done, total: item.total });
      show();
      if (item) yield item;
    }
    waitingFor = "";
  }
  running = job;
  say("");
  emit("activity");
  try {
    const said = await work(signal, results);
    if (running === job) outcome = said ?? "";
  } finally {
    if (running === job) {
      running = null;
      show();
      emit("activity");
    }
  }
}

export function stop(said = "Stopped.") {
  if (!running) return;
  running.controller.abort();
  running = null;
  say(said);
  emit("activity");
}

/** Says what the server is waiting for, until its model is ready. */
export async function watchLoading() {
  const { loading, status } = await call("status").catch(() => ({ loading: false, status: "" }));
  waitingFor = status;
  show();
  if (loading) setTimeout(watchLoading, 1000);
}
