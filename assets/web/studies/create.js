// The form for a new study.

import { choosingColumns } from "../column-picker.js";
import { $, element } from "../dom.js";
import { call, stream } from "../wire.js";
import { addressOf, attempt, readSettings, settingFields, upload } from "./parts.js";
import { keepTyped } from "./typed.js";

const form = $("new-form");
const fields = form.elements;
const lines = (area) =>
  area.value
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean);
let site, typed;
let filling = null;

/** Brings the form up to date with `given`, which is what studies/list says of this server. What was typed stays. */
export function prepareForm(given) {
  const first = !site;
  site = given;
  listAttributes();
  if (first) startForm();
}

function listAttributes() {
  const [menu, chosen] = [fields.attribute, fields.attribute.value];
  const wanted = [["", "None"], ...site.attributes];
  if (`${wanted}` === `${[...menu.options].map((option) => [option.value, option.text])}`) return;
  menu.replaceChildren(...wanted.map(([aim, shown]) => new Option(shown, aim, false, aim === chosen)));
}

/** Gives every field its default, and then restores what the owner typed and has not yet used. */
function startForm() {
  form.reset();
  fields.systems.value = site.recipe.systems.join("\n");
  fields.relevance.value = site.recipe.relevance;
  fields.fluency.value = site.recipe.fluency;
  fields.screening.placeholder = site.screening_example;
  $("new-settings").replaceChildren(...settingFields(site.defaults));
  const box = (name) => element("input", { type: "checkbox", name: "criterion", value: name });
  $("criteria").replaceChildren(
    ...[...new Set([...site.criteria.ratings, ...site.criteria.preference])].map((name) =>
      element("label", { class: "check" }, box(name), name[0].toUpperCase() + name.slice(1)),
    ),
  );
  followDesign();
  typed = keepTyped(form, "new");
  typed.restore();
  followChoices();
}

function clearForm() {
  typed.forget();
  startForm();
}

function followDesign() {
  for (const box of fields.criterion) box.checked = site.criteria[fields.design.value].includes(box.value);
  if (["", ...Object.values(site.instructions)].includes(fields.instructions.value)) {
    fields.instructions.value = site.instructions[fields.design.value];
  }
}

function followChoices() {
  for (const part of form.querySelectorAll("[data-when]")) {
    const wanted = part.dataset.when.split(" ");
    part.hidden = ![fields.source.value, fields.design.value].some((choice) => wanted.includes(choice));
  }
}

function readCriteria(design) {
  if (design === "keep") return [];
  const criteria = [...[...$("criteria").querySelectorAll(":checked")].map((box) => box.value), ...lines(fields.own)];
  if (!criteria.length) throw new Error("Choose at least one criterion.");
  // Unchanged criteria are left to the server's default, which drops relevance where there is no attribute.
  return `${criteria.toSorted()}` === `${site.criteria[design].toSorted()}` ? [] : criteria;
}

function readPlan() {
  const design = fields.design.value;
  const pairs = design === "preference" ? lines(fields.pairs) : [];
  return { design, criteria: readCriteria(design), pairs, screening: lines(fields.screening), ...readSettings(form) };
}

async function fromOutputs(asked) {
  const [file] = fields.outputs.files;
  if (!file) throw new Error("Choose a file of outputs.");
  return call("studies/create", { ...asked, file: await upload(file, site.file_bytes) });
}

async function fromDrafts(asked) {
  const [chosen] = fields.drafts.files;
  if (Boolean(chosen) === Boolean(fields.typed.value.trim()))
    throw new Error("Type the drafts or choose a file of them: one or the other.");
  const recipe = { systems: lines(fields.systems), attribute: fields.attribute.value };
  for (const name of ["relevance", "fluency", "seed"]) if (fields[name].value) recipe[name] = fields[name].value;
  const file = await upload(chosen ?? new File([fields.typed.value], "drafts.txt"), site.file_bytes);
  filling = new AbortController();
  let progress = "Filling the drafts. Keep this page open.";
  let made;
  try {
    for await (const { item, status } of stream("studies/generate", { ...asked, file, recipe }, filling.signal)) {
      if (item?.done) progress = `Filled ${item.done} of ${item.total}. Keep this page open.`;
      if (item?.name) made = item;
      $("filling").textContent = status || progress;
    }
    return made;
  } finally {
    filling = null;
    $("filling").textContent = "";
  }
}

form.addEventListener("change", ({ target }) => {
  if (target.name === "design") followDesign();
  followChoices();
});
form.addEventListener(
  "submit",
  attempt(async () => {
    const make = fields.source.value === "drafts" ? fromDrafts : fromOutputs;
    const { name } = await choosingColumns((choices) => make({ name: fields.study.value, plan: readPlan(), choices }));
    location.hash = addressOf(name);
    clearForm();
  }),
);
$("cancel").addEventListener("click", () => (filling ? filling.abort() : (location.hash = "")));
$("clear").addEventListener("click", () => confirm("Clear everything in this form?") && clearForm());
// An attribute may have been made in another tab since the menu was filled.
fields.attribute.addEventListener("focus", () => call("studies/list").then(prepareForm, () => {}));
// A page cannot restore a chosen file or a run of fills, so the browser asks before they are lost.
addEventListener("beforeunload", (event) => {
  if (filling || fields.outputs.files.length || fields.drafts.files.length) event.preventDefault();
});
