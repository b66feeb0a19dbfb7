// Shades each sentence by how likely it is to have the chosen attribute. A sentence drifts, and is underlined,
// where it has the attribute and most do not, or the other way round.

import { $, debounce, element, percent, plural } from "./dom.js";
import { draft, on } from "./draft.js";
import { warn } from "./messages.js";
import { wording } from "./picker.js";
import { stream } from "./server.js";
import { attributes } from "./settings.js";
import { box, focusDraft, reveal, setShades } from "./sheet.js";
import { difference, follow, fromServer } from "./text.js";

const BARS = 240;
let sentences = [];
let shadedText = "";
let controller = null;
let status = "";

const has = (sentence) => sentence.relevance >= 0.5;
const mostHave = () => 2 * sentences.filter(has).length >= sentences.length;

function drifting() {
  const usual = mostHave();
  return sentences.filter((sentence) => has(sentence) !== usual);
}

function goTo(sentence) {
  focusDraft();
  box.setSelectionRange(sentence.start, sentence.end);
  reveal(sentence.start);
}

function describe() {
  if ($("tone").hidden) return;
  const label = wording(attributes());
  const opposite = label.startsWith("not ") ? label.slice(4) : `not ${label}`;
  const caret = box.selectionStart;
  const here = sentences.find((sentence) => sentence.start <= caret && caret <= sentence.end);
  const summary = `Dotted: ${drifting().length} of ${plural(sentences.length, "sentence")} ${mostHave() ? opposite : label}`;
  $("tone-here").textContent =
    status || `${summary}${here ? ` · this one is ${percent(here.relevance)} ${label}` : ""}`;
  $("drift").disabled = !drifting().length;
}

function drawStrip() {
  const size = Math.ceil(sentences.length / BARS);
  const bars = [];
  for (let index = 0; index < sentences.length; index += size) {
    const group = sentences.slice(index, index + size);
    const relevance = group.reduce((sum, sentence) => sum + sentence.relevance, 0) / group.length;
    const style = `--height: ${Math.max(4, relevance * 100)}%`;
    bars.push(
      element("span", { style, title: percent(relevance), onclick: () => sentences[index] && goTo(sentences[index]) }),
    );
  }
  $("tone-strip").replaceChildren(...bars);
  $("tone-strip").classList.toggle("few", bars.length < 100);
}

function paint() {
  const usual = mostHave();
  setShades(
    sentences.map((sentence) => ({
      start: sentence.start,
      end: sentence.end,
      class: has(sentence) === usual ? "shaded" : "shaded drift",
      style: `--strength: ${(0.32 * sentence.relevance).toFixed(2)}`,
    })),
  );
  describe();
}

async function measure() {
  controller?.abort();
  $("tone").hidden = !$("shade").checked;
  status = attributes().length ? "Reading…" : "Choose an attribute to shade the sentences by.";
  if ($("tone").hidden || !attributes().length) {
    sentences = [];
    drawStrip();
    return paint();
  }
  const { signal } = (controller = new AbortController());
  const text = (shadedText = draft.text);
  const place = fromServer(text);
  const found = [];
  let painted = performance.now();
  describe();
  try {
    for await (const { item, status: waiting } of stream("shade", { draft: text, attributes: attributes() }, signal)) {
      if (item) found.push(place(item));
      status = waiting || "Reading…";
      if (performance.now() - painted < 300) continue;
      painted = performance.now();
      sentences = [...found, ...sentences.filter((old) => old.start >= (found.at(-1)?.end ?? 0))];
      paint();
    }
    [sentences, status] = [found, ""];
  } catch (error) {
    if (signal.aborted) return;
    [sentences, $("shade").checked, $("tone").hidden] = [[], false, true];
    warn(error.message);
  }
  drawStrip();
  paint();
}

const measureSoon = debounce(measure, 700);

on("moved", () => {
  if (!$("shade").checked) return;
  controller?.abort();
  sentences = follow(sentences, [difference(shadedText, draft.text, draft.selection[1])]);
  shadedText = draft.text;
  paint();
  measureSoon();
});
on("settings", ({ id, settled }) => id === "attribute" && settled && measure());
on("attributes", measure);
on("caret", describe);
$("shade").addEventListener("change", measure);
$("drift").addEventListener("click", () => {
  const found = drifting();
  goTo(found.find((sentence) => sentence.start >= box.selectionEnd) ?? found[0]);
});
