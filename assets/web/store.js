// Holds the editor's one state. Actions from state/ change it, and the views are drawn from it.

import { site } from "./server.js";
import { withoutSolvedProblem } from "./state/activity.js";
import { initialState } from "./state/model.js";

/** @typedef {import("./state/model.js").State} State */

export let state = initialState(site);
const watchers = [];
let drawing = false;

function notify(watcher) {
  const parts = watcher.select(state);
  if (watcher.parts?.every((part, index) => part === parts[index])) return;
  watcher.parts = parts;
  watcher.draw(state);
}

/** @type {<Values extends any[]>(action: (state: State, ...values: Values) => State, ...values: Values) => void} */
export function act(action, ...values) {
  state = withoutSolvedProblem(action(state, ...values));
  // Drawing can move the focus, whose listeners act in turn. The loop below catches up with them.
  if (drawing) return;
  drawing = true;
  try {
    for (let drawn = null; drawn !== state;) {
      drawn = state;
      watchers.forEach(notify);
    }
  } finally {
    drawing = false;
  }
}

/**
 * Calls `draw` now, and again whenever one of the parts that `select` lists has changed.
 *
 * @param {(state: State) => unknown[]} select
 * @param {(state: State) => void} draw
 */
export function watch(select, draw) {
  watchers.push({ select, draw });
  notify(watchers.at(-1));
}
