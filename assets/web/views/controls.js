// The attribute, the sliders, the goal of a rewrite, the notebook, the voice and the advanced fields.

/** @import {State} from "../state/model.js" */

import { $, element, setText, setValue } from "../dom.js";
import { allAims, CAREFUL, chosenModel, isTone, lookUp, nameOf, QUICK, settingFaults } from "../state/settings.js";
import { fieldLeft, setSettings } from "../state/writing.js";
import { act, state, watch } from "../store.js";
import { guarded } from "../work/jobs.js";
import { refresh } from "../work/suggesting.js";
import { showFault } from "./fields.js";
import { Picker } from "./picker.js";

/** Maps each setting to the id of its field. */
const FIELDS = {
  ...Object.fromEntries(
    ["relevance", "fluency", "note", "instruction", "avoid", "spelling", "method", "model", "seed", "goal"].map(
      (id) => [id, id],
    ),
  ),
  goalInstruction: "goal-instruction",
  goalSteered: "goal-steered",
  turnClaims: "turn-claims",
};
/** A model that is typed in may have to be downloaded, so it waits for Fill, as a seed does. */
const AWAIT_FILL = ["model", "seed"];

const { site } = state;
const settle = guarded(() => (act(fieldLeft), refresh()));

function chooseAims(attribute, _, field) {
  // The quick model cannot follow a tone in words, so asking for one chooses Careful, where the server has it.
  const newTone = attribute.some((aim) => isTone(state.site, aim) && !state.doc.settings.attribute.includes(aim));
  const upgrade = newTone && chosenModel(state) === QUICK && ["ready", "absent"].includes(state.careful.state);
  act(setSettings, { attribute, ...(upgrade && { model: CAREFUL }) }, field);
}

const picker = new Picker($("attribute-field"), {
  id: "attribute",
  label: "Attribute",
  plain: () => ({ "": "No steering" }),
  oninput: chooseAims,
  onsettle: settle,
});

const isBaseline = (model) => site.baselines.includes(model.split(":")[0]);

/** A browser suggests only the names that match what is typed, so this line names the others. */
function aboutModels(chosen) {
  if (isBaseline(chosen)) {
    return `${chosen} is a research baseline, here for comparison. For writing, use ${site.defaults.model}.`;
  }
  const others = site.offered.filter((model) => model !== chosen && !isBaseline(model));
  const lists = { "For writing": others, "Research baselines, here for comparison": site.offered.filter(isBaseline) };
  return Object.entries(lists)
    .filter(([, models]) => models.length)
    .map(([kind, models]) => `${kind}: ${models.join(", ")}.`)
    .join(" ");
}

/** @param {State} state */
function drawFields(state) {
  const { settings } = state.doc;
  for (const [name, id] of Object.entries(FIELDS)) {
    // An empty model leaves the choice to the server, and the field shows that choice once the writer has left it.
    setValue($(id), name === "model" && $(id) !== document.activeElement ? chosenModel(state) : settings[name]);
  }
  for (const id of ["relevance", "fluency"]) setText($(`${id}-value`), settings[id].toFixed(2));
  for (const [id, fault] of Object.entries(settingFaults(state))) showFault(id, fault);
  setText($("about-models"), aboutModels(chosenModel(state)));
  $("notebook").classList.toggle("in-use", Boolean(settings.note.trim()));
  $("instructing").classList.toggle("in-use", Boolean(settings.instruction.trim()));
  $("voice").classList.toggle("in-use", Boolean(settings.avoid.trim()) || settings.spelling !== "auto");
}

/** @param {State} state */
function drawRewriteOptions({ doc: { settings, rewrite } }) {
  $("rewrite-options").hidden = !settings.goal && !rewrite;
  $("goal-instruction").hidden = settings.goal !== "instruction";
  $("goal-steered").parentElement.hidden = !settings.goal;
  $("turn-claims").parentElement.hidden =
    Boolean(settings.goal) && settings.goal !== "instruction" && !settings.goalSteered;
}

function missingNote(state) {
  const unknown = allAims(state).filter((aim) => !lookUp(state.site, aim) && !isTone(state.site, aim));
  const gone = [...new Set(unknown.map((aim) => `“${nameOf(state.site, aim)}”`))];
  if (!gone.length) return "";
  const [is, it] = gone.length > 1 ? ["are", "them"] : ["is", "it"];
  return `${new Intl.ListFormat("en-GB").format(gone)} ${is} no longer among the attributes, so nothing is steered by ${it}.`;
}

for (const [name, id] of Object.entries(FIELDS)) {
  const field = $(id);
  const value = () =>
    field.type === "checkbox" ? field.checked : field.type === "range" ? field.valueAsNumber : field.value;
  field.addEventListener("input", () => act(setSettings, { [name]: value() }, name));
  field.addEventListener("change", AWAIT_FILL.includes(name) ? () => act(fieldLeft) : settle);
}
$("model").addEventListener("blur", () => drawFields(state));
$("note").maxLength = site.limits.note;
$("instruction").maxLength = $("goal-instruction").maxLength = site.limits.instruction;
// The field is one for typing in: the owner may name a folder, and a public server refuses what it does not list.
$("model").disabled = site.public && site.models.length < 2;
$("models").append(
  ...site.offered.map((value) => element("option", { value, label: isBaseline(value) && "Research baseline" })),
);

watch(({ doc, careful }) => [doc.settings, careful], drawFields);
watch(({ doc }) => [doc.settings, !doc.rewrite], drawRewriteOptions);
watch(
  ({ doc, site, careful, jobs, opened }) => [doc.settings, site, careful, !jobs.tone, opened],
  ({ doc, opened }) => picker.show(doc.settings.attribute, "", opened),
);
watch(
  (state) => [missingNote(state)],
  (state) => (($("missing").hidden = !missingNote(state)), setText($("missing"), missingNote(state))),
);
watch(
  ({ seed }) => [seed],
  ({ seed }) => ($("seed").placeholder = seed === null ? "New each time" : `Last: ${seed}`),
);
