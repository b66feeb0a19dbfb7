// The attribute, the sliders, the voice and the advanced fields.

import { $, element } from "./dom.js";
import { draft, emit, on, optionsOf } from "./draft.js";
import { isKnown, nameOf, Picker, usable, wording } from "./picker.js";
import { site } from "./server.js";
import { splitList } from "./text.js";

const FIELDS = ["relevance", "fluency", "note", "avoid", "method", "model", "seed"];

const picker = new Picker($("attribute"), {
  plain: [["", "No steering"]],
  onchange: () => (showMissing(), emit("settings", { id: "attribute", settled: true })),
});

/** `attribute` is a string where one is enough, and otherwise a list. */
export function savedSettings() {
  const attribute = picker.aims.length > 1 ? picker.aims : (picker.aims[0] ?? "");
  return { attribute, ...Object.fromEntries(FIELDS.map((id) => [id, $(id).value])) };
}

/** Sets the fields that `settings` names. */
export function loadSettings(settings) {
  for (const id of FIELDS) if (id in settings) $(id).value = settings[id];
  // A draft's settings name its model. Those saved without a method were guided.
  if ("model" in settings && !(settings.method && $("method").value)) $("method").value = "guided";
  if ("attribute" in settings) picker.show([settings.attribute].flat().filter(Boolean));
  if (site.public && !site.models.includes($("model").value)) $("model").value = site.defaults.model;
  showValues();
  showMissing();
}

export const labelOf = (aim) => wording([aim]);
export const attributes = () => usable(picker.aims);

function showMissing() {
  const asked = [...picker.aims, ...draft.blanks.flatMap((blank) => optionsOf(blank).attributes ?? [])];
  const gone = [...new Set(asked.filter((aim) => !isKnown(aim)).map(nameOf))];
  const [is, it] = gone.length > 1 ? ["are", "them"] : ["is", "it"];
  const note = `${new Intl.ListFormat("en-GB").format(gone.map((name) => `“${name}”`))} ${is} no longer among the attributes, so nothing is steered by ${it}.`;
  $("missing").hidden = !gone.length;
  if (gone.length && $("missing").textContent !== note) $("missing").textContent = note;
}

/** The part of a request that these fields make up. */
export function requestSettings() {
  return {
    attributes: attributes(),
    relevance: Number($("relevance").value),
    fluency: Number($("fluency").value),
    note: $("note").value.trim(),
    avoid: splitList($("avoid").value),
    method: $("method").value,
    model: $("model").value.trim() || site.defaults.model,
  };
}

export const randomSeed = () => crypto.getRandomValues(new Uint32Array(1))[0] >>> 1;

export function chosenSeed() {
  const typed = $("seed").value.trim();
  if (typed && !/^\d{1,15}$/.test(typed))
    throw new Error("The seed must be a whole number of up to 15 digits, or empty.");
  return typed ? Number(typed) : null;
}

function showValues() {
  for (const id of ["relevance", "fluency"]) $(`${id}-value`).textContent = Number($(id).value).toFixed(2);
  $("about-models").textContent = aboutModels($("model").value.trim());
}

const isBaseline = (model) => site.baselines.includes(model.split(":")[0]);

/** A browser suggests only the names that match what is typed, so this line names the others. */
function aboutModels(chosen) {
  if (isBaseline(chosen))
    return `${chosen} is a research baseline, here for comparison. For writing, use ${site.defaults.model}.`;
  const others = site.offered.filter((model) => model !== chosen && !isBaseline(model));
  const lists = { "For writing": others, "Research baselines, here for comparison": site.offered.filter(isBaseline) };
  return Object.entries(lists)
    .filter(([, models]) => models.length)
    .map(([kind, models]) => `${kind}: ${models.join(", ")}.`)
    .join(" ");
}

$("note").maxLength = site.limits.note;
// The field is one for typing in: the owner may name a folder, and a public server refuses what it does not list.
$("model").disabled = site.public && site.models.length < 2;
$("models").append(
  ...site.offered.map((value) => element("option", { value, label: isBaseline(value) && "Research baseline" })),
);
loadSettings(site.defaults);
for (const id of FIELDS) {
  $(id).addEventListener("input", () => (showValues(), emit("settings", { id, settled: false })));
  $(id).addEventListener("change", () => emit("settings", { id, settled: true }));
}
on("attributes options blanks load", showMissing);
