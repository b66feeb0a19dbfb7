// Shades each sentence by how likely it is to have the chosen attribute. A sentence drifts, and is underlined,
// where it has the attribute and most do not, or the other way round.

import { $, debounce, element, percent, plural, setText } from "../dom.js";
import { stream } from "../server.js";
import { failed } from "../state/activity.js";
import { shadesArrived } from "../state/answers.js";
import { isTone, usable, wording } from "../state/settings.js";
import { driftOf } from "../state/shades.js";
import { select } from "../state/writing.js";
import { act, state, watch } from "../store.js";
import { fromServer } from "../text.js";
import { focusDraft, reveal } from "./sheet.js";

const BARS = 240;
const REDRAW = 300; // milliseconds between two paintings while sentences arrive
let controller = null;
let status = "";

/** A tone in words has no discriminator to score it. */
const aims = () => usable(state).filter((aim) => !isTone(state.site, aim));

function goTo({ start, end }) {
  focusDraft();
  act(select, [start, end]);
  reveal(start);
}

function describe() {
  if ($("tone").hidden) return;
  const { shades, doc, site } = state;
  const { mostHave, drifting } = driftOf(shades);
  const label = wording(site, aims());
  const opposite = label.startsWith("not ") ? label.slice(4) : `not ${label}`;
  const here = shades.find(({ start, end }) => start <= doc.selection[0] && doc.selection[0] <= end);
  const summary = `Dotted: ${drifting.size} of ${plural(shades.length, "sentence")} ${mostHave ? opposite : label}`;
  setText($("tone-here"), status || `${summary}${here ? ` · this one is ${percent(here.relevance)} ${label}` : ""}`);
  $("drift").setAttribute("aria-disabled", String(!drifting.size));
}

function finish(shades, said) {
  const size = Math.ceil(shades.length / BARS);
  const bars = [];
  for (let index = 0; index < shades.length; index += size) {
    const group = shades.slice(index, index + size);
    const relevance = group.reduce((sum, sentence) => sum + sentence.relevance, 0) / group.length;
    const style = `--height: ${Math.max(4, relevance * 100)}%`;
    const onclick = () => state.shades[index] && goTo(state.shades[index]);
    bars.push(element("span", { style, title: percent(relevance), onclick }));
  }
  $("tone-strip").replaceChildren(...bars);
  $("tone-strip").classList.toggle("few", bars.length < 100);
  status = said;
  act(shadesArrived, shades);
}

async function measure() {
  controller?.abort();
  $("tone").hidden = !$("shade").checked;
  if ($("tone").hidden || !aims().length) return finish([], "Choose an attribute to shade the sentences by.");
  const { signal } = (controller = new AbortController());
  const { text } = state.doc;
  const [place, found] = [fromServer(text), []];
  let painted = performance.now();
  status = "Reading…";
  describe();
  try {
    for await (const { item, status: waiting } of stream("shade", { draft: text, attributes: aims() }, signal)) {
      if (item) found.push(place(item));
      status = waiting || "Reading…";
      if (performance.now() - painted < REDRAW) continue;
      painted = performance.now();
      act(shadesArrived, [...found, ...state.shades.filter((old) => old.start >= (found.at(-1)?.end ?? 0))]);
    }
    finish(found, "");
  } catch (error) {
    if (signal.aborted) return;
    [$("shade").checked, $("tone").hidden] = [false, true];
    finish([], "");
    act(failed, error);
  }
}

const measureSoon = debounce(measure, 700);

watch(
  ({ doc }) => [doc.text],
  () => $("shade").checked && (controller?.abort(), measureSoon()),
);
watch(
  () => [String(aims())],
  () => $("shade").checked && (finish([], ""), measure()),
);
watch(({ doc, shades }) => [doc.selection, shades], describe);
$("shade").addEventListener("change", measure);
$("drift").addEventListener("click", () => {
  const drifting = [...driftOf(state.shades).drifting];
  if (drifting.length) goTo(drifting.find(({ start }) => start >= state.doc.selection[1]) ?? drifting[0]);
});
