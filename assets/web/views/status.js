// The line that stays in sight: what is running, Stop, and what went wrong.

import { $, element, morph, setHidden, setText } from "../dom.js";
import { problemClosed, suggesting } from "../state/activity.js";
import { act, watch } from "../store.js";
import { focusDraft } from "./sheet.js";

/** A job that has no count yet gets a moving bar. */
export function drawProgress(bar, job) {
  bar.hidden = !job;
  if (job?.done && job.total) Object.assign(bar, { max: job.total, value: job.done });
  else bar.removeAttribute("value");
}

function draw(state) {
  const { problem, outcome, loading } = state;
  const job = suggesting(state);
  const counted = job?.done && job.total > 1 ? `${job.label} ${job.done} of ${job.total} done` : job?.label;
  drawProgress($("progress"), job);
  setText($("activity"), job ? job.status || counted : problem ? "" : outcome || loading);
  setHidden($("stop"), !job);
  $("stop").setAttribute("aria-disabled", String(!job));
  $("status").classList.toggle("busy", Boolean(job || problem));
  const close = { "aria-label": "Close message", onclick: () => (act(problemClosed), focusDraft()) };
  $("problem").hidden = !problem;
  morph($("problem"), problem ? [element("p", { role: "alert" }, problem.message), element("button", close, "✕")] : []);
}

watch((state) => [suggesting(state), state.problem, state.outcome, state.loading], draw);
