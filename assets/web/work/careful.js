// The careful model: whether it is there, fetching it, letting it read ahead, and making an attribute from a tone.

import { debounce } from "../dom.js";
import { call, stream } from "../server.js";
import { suggesting } from "../state/activity.js";
import { attributesListed, carefulDescribed } from "../state/answers.js";
import { CAREFUL, TONE, workingModel } from "../state/settings.js";
import { replaceAim } from "../state/writing.js";
import { act, state, watch } from "../store.js";
import { toServer } from "../text.js";
import { guarded, runJob } from "./jobs.js";
import { refresh } from "./suggesting.js";

const READING_PAUSE = 1500; // milliseconds

const differs = (one, other) => JSON.stringify(one) !== JSON.stringify(other);

/** Attributes and models come and go in other tabs, and on the command line. A server that is down is asked later. */
export async function catchUp() {
  const model = workingModel(state);
  const [site, careful] = await Promise.all(["site", "careful-status"].map((route) => call(route).catch(() => null)));
  if (site && differs(site.attributes, state.site.attributes)) act(attributesListed, site.attributes);
  if (careful && differs(careful, state.careful)) act(carefulDescribed, careful);
  if (workingModel(state) !== model) guarded(refresh)();
}

/** Runs a job that yields `{done, total, said}`, and returns its last item. */
async function follow(job, route, request) {
  let last = null;
  for await (last of job.results(route, request)) {
    if ("total" in last) job.report({ done: last.done, total: last.total, ...(last.said && { label: last.said }) });
  }
  return last;
}

/** Starting again after a cancel or a failure resumes the download. */
export const fetchCareful = () =>
  runJob("fetch", "Fetching Careful…", async (job) => {
    await follow(job, "careful-fetch", {});
    await catchUp();
    return "Careful is ready.";
  });

export const makeAttribute = (aim) =>
  runJob("tone", "Writing examples of the tone…", async (job) => {
    const { attribute } = await follow(job, "tone-attribute", { tone: aim.slice(TONE.length) });
    await catchUp();
    act(replaceAim, aim, attribute);
    guarded(refresh)();
    return "The tone is now an attribute. The edits that you accept can retrain it.";
  });

let reading = null;

/** Reading is slow on a CPU, so the model reads while the writer thinks. A visitor's limits would pay for it. */
async function readAhead() {
  const { doc, site, careful } = state;
  const model = workingModel(state);
  const readsSlowly = [CAREFUL, "lm"].includes(model.split(":")[0]) && !careful.default;
  if (!readsSlowly || site.public || suggesting(state) || !doc.text.trim()) return;
  reading?.abort();
  reading = new AbortController();
  const { end: caret } = toServer(doc.text)({ start: 0, end: doc.selection[1] });
  const lines = stream("read-ahead", { draft: doc.text, note: doc.settings.note.trim(), model, caret }, reading.signal);
  try {
    while (!(await lines.next()).done);
  } catch {
    // Nothing is lost but time, and the next fill reports any fault.
  }
}

watch(
  (state) => [state.doc.text, state.doc.settings.note, workingModel(state), !suggesting(state)],
  debounce(readAhead, READING_PAUSE),
);
watch(
  (state) => [!suggesting(state), workingModel(state), state.opened],
  () => reading?.abort(),
);
addEventListener("focus", catchUp);
addEventListener("pageshow", ({ persisted }) => persisted && catchUp());
