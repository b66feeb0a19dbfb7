// The choice between quick and careful suggestions, and the line that says what that choice needs.

/** @import {State} from "../state/model.js" */

import { $, setHidden, setText } from "../dom.js";
import { allAims, CAREFUL, chosenModel, isTone, QUICK, SERVER } from "../state/settings.js";
import { setSettings } from "../state/writing.js";
import { act, state, watch } from "../store.js";
import { fetchCareful } from "../work/careful.js";
import { end, guarded } from "../work/jobs.js";
import { refresh } from "../work/suggesting.js";
import { drawProgress } from "./status.js";

const choose = (model) => (act(setSettings, { model }), refresh());
const size = (bytes) => (bytes < 1e9 ? `${Math.ceil(bytes / 1e6)} MB` : `${(bytes / 1e9).toFixed(1)} GB`);

/** How many moves the writer had made when the download was last seen running, or null if it has not begun. */
let fetchingAt = null;

/** @param {State} state Names what the writer has asked for that the quick model cannot do. */
function beyondQuick(state) {
  const { settings, blanks } = state.doc;
  if (allAims(state).some((aim) => isTone(state.site, aim))) return "A tone in your own words";
  if (settings.goal) return "This kind of rewrite";
  const instructed = [settings, ...blanks, ...blanks.map((blank) => blank.options)].some((each) => each.instruction);
  return instructed ? "An instruction" : "";
}

function absentLine({ download_bytes: download, disk_bytes: disk, problem, may_fetch: mayFetch }) {
  const meanwhile = "Until then, suggestions are quick ones.";
  if (problem || !mayFetch)
    return { text: `${problem || "Only this Inkfill's owner can fetch Careful."} ${meanwhile}` };
  const text = `Careful needs one download of ${size(download)}, and ${size(disk)} of disk. ${meanwhile}`;
  return { text, label: fetchingAt === null ? "Fetch Careful" : "Resume", action: fetchCareful };
}

/** @type {(state: State) => {text: string, label?: string, action?: () => unknown} | null} */
function lineOf(state) {
  const { careful, jobs } = state;
  const model = chosenModel(state);
  const long = jobs.fetch ? "fetch" : jobs.tone ? "tone" : null;
  if (long) return { text: jobs[long].label, label: "Cancel", action: () => end(long) };
  if (model === SERVER) return { text: `Your text is sent to ${careful.server || "another server"} for suggestions.` };
  const unavailable = careful.problem || "This Inkfill does not offer Careful.";
  if (model === CAREFUL) {
    if (careful.state === "absent") return absentLine(careful);
    if (careful.state === "unavailable") return { text: `${unavailable} Suggestions are quick ones.` };
    // The line stays until the writer's next move, so that the candidates do not jump when the download ends.
    return fetchingAt === state.moves ? { text: "Careful is ready." } : null;
  }
  const need = model === QUICK && beyondQuick(state);
  if (!need || careful.state === "unknown") return null;
  if (careful.state === "unavailable") return { text: `${need} needs Careful. ${unavailable}` };
  return { text: `${need} needs Careful.`, label: "Use Careful", action: () => choose(CAREFUL) };
}

/** @param {State} state */
function draw(state) {
  const { jobs, careful } = state;
  if (jobs.fetch) fetchingAt = state.moves;
  for (const radio of $("pace").querySelectorAll("input")) radio.checked = radio.value === chosenModel(state);
  $("pace-server").hidden = !careful.server;
  const line = lineOf(state);
  setHidden($("pace-note"), !line);
  setText($("pace-text"), line?.text ?? "");
  setHidden($("pace-action"), !line?.label);
  $("pace-action").setAttribute("aria-disabled", String(!line?.label));
  if (line?.label) setText($("pace-action"), line.label);
  drawProgress($("pace-progress"), jobs.fetch ?? jobs.tone);
}

$("pace").addEventListener(
  "change",
  guarded(({ target }) => choose(target.value)),
);
$("pace-action").addEventListener(
  "click",
  guarded(() => {
    const { action, label } = lineOf(state) ?? {};
    if (label === "Use Careful") $("pace").querySelector(`[value="${CAREFUL}"]`).focus();
    return action?.();
  }),
);
watch(
  (state) => [
    JSON.stringify(lineOf(state)),
    chosenModel(state),
    state.careful,
    state.jobs.fetch,
    state.jobs.tone,
    state.jobs.fetch && state.moves,
  ],
  draw,
);
