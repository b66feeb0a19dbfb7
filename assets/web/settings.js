// The attribute, the sliders, the voice and the advanced fields.

import { $, element } from "./dom.js";
import { emit } from "./draft.js";
import { site } from "./server.js";
import { splitList } from "./text.js";

const FIELDS = ["attribute", "relevance", "fluency", "note", "avoid", "model", "seed"];

/** "sentiment:very-negative" as "very negative". */
export const labelOf = (attribute) => attribute.slice(attribute.indexOf(":") + 1).replaceAll("-", " ");

export function attributeChoices() {
  return site.attributes.map(({ name, labels }) => element(
    "optgroup",
    { label: name },
    labels.map((label) => element("option", { value: `${name}:${label}` }, `${name}: ${labelOf(label)}`)),
  ));
}

export const savedSettings = () => Object.fromEntries(FIELDS.map((id) => [id, $(id).value]));

/** Sets the fields that `settings` names. */
export function loadSettings(settings) {
  for (const id of FIELDS) if (id in settings) $(id).value = settings[id];
  if ($("attribute").selectedIndex < 0) $("attribute").value = "";
  if (site.public) $("model").value = site.defaults.model;
  showValues();
}

export const attributes = () => ($("attribute").value ? [$("attribute").value] : []);

/** The part of a request that these fields make up. */
export function requestSettings() {
  return {
    attributes: attributes(),
    relevance: Number($("relevance").value),
    fluency: Number($("fluency").value),
    note: $("note").value.trim(),
    avoid: splitList($("avoid").value),
    model: $("model").value.trim() || site.defaults.model,
  };
}

export const randomSeed = () => crypto.getRandomValues(new Uint32Array(1))[0] >>> 1;

export function chosenSeed() {
  const typed = $("seed").value.trim();
  if (typed && !/^\d{1,15}$/.test(typed)) throw new Error("The seed must be a whole number of up to 15 digits, or empty.");
  return typed ? Number(typed) : null;
}

function showValues() {
  for (const id of ["relevance", "fluency"]) $(`${id}-value`).textContent = Number($(id).value).toFixed(2);
}

$("attribute").append(element("option", { value: "" }, "No steering"), ...attributeChoices());
$("note").maxLength = site.limits.note;
$("model").disabled = site.public;
loadSettings(site.defaults);
for (const id of FIELDS) {
  $(id).addEventListener("input", () => (showValues(), emit("settings", { id, settled: false })));
  $(id).addEventListener("change", () => emit("settings", { id, settled: true }));
}
