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
 * Runs `work(job)` in place of whatever was running. `job.results(route, request)` yields a route's progress, and
 * `job.count(done, total)` moves the bar. What `work` returns is shown when it ends.
 */
export async function runJob(label, work) {
  running?.controller.abort();
  const controller = new AbortController();
  const job = {
    label,
    controller,
    signal: controller.signal,
    count(done, total) {
      Object.assign(job, { done, total });
      show();
    },
    async *results(route, request) {
      for await (const { item, status } of stream(route, request, job.signal)) {
        job.status = status;
        show();
        if (item) yield item;
      }
      waitingFor = "";
    },
  };
  running = job;
  say("");
  emit("activity");
  try {
    const said = await work(job);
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
  running?.controller.abort();
  running = null;
  say(said);
  emit("stopped");
  emit("activity");
}

/** Says what the server is waiting for, until its model is ready. */
export async function watchLoading() {
  const { loading, status } = await call("status").catch(() => ({ loading: false, status: "" }));
  waitingFor = status;
  show();
  if (loading) setTimeout(watchLoading, 1000);
}
