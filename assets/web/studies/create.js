// The form for a new study.

import { $, element } from "../dom.js";
import { call, stream } from "../wire.js";
import { addressOf, attempt, readSettings, settingFields, upload } from "./parts.js";

const form = $("new-form");
const fields = form.elements;
const lines = (area) =>
  area.value
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean);
let site;
let filling = null;

/** Resets the form. `given` is what studies/list says of this server. */
export function prepareForm(given) {
  site = given;
  form.reset();
  fields.systems.value = site.recipe.systems.join("\n");
  fields.relevance.value = site.recipe.relevance;
  fields.fluency.value = site.recipe.fluency;
  fields.attribute.replaceChildren(new Option("None", ""), ...site.attributes.map((name) => new Option(name)));
  $("new-settings").replaceChildren(...settingFields(site.defaults));
  followDesign();
  followChoices();
}

function followDesign() {
  const usual = site.criteria[fields.design.value];
  $("criteria").replaceChildren(
    ...[...new Set(Object.values(site.criteria).flat())].map((name) =>
      element(
        "label",
        { class: "check" },
        element("input", { type: "checkbox", value: name, checked: usual.includes(name) }),
        name[0].toUpperCase() + name.slice(1),
      ),
    ),
  );
  if (["", ...Object.values(site.instructions)].includes(fields.instructions.value)) {
    fields.instructions.value = site.instructions[fields.design.value];
  }
}

function followChoices() {
  for (const part of form.querySelectorAll("[data-when]")) {
    part.hidden = ![fields.source.value, fields.design.value].includes(part.dataset.when);
  }
}

function readPlan() {
  const design = fields.design.value;
  const criteria = [...[...$("criteria").querySelectorAll(":checked")].map((box) => box.value), ...lines(fields.own)];
  if (!criteria.length) throw new Error("Choose at least one criterion.");
  // Unchanged criteria are left to the server's default, which drops relevance where there is no attribute.
  const usual = `${criteria.toSorted()}` === `${site.criteria[design].toSorted()}`;
  const pairs = design === "preference" ? lines(fields.pairs) : [];
  return { design, criteria: usual ? [] : criteria, pairs, ...readSettings(form) };
}

async function fromOutputs(asked) {
  const [file] = fields.outputs.files;
  if (!file) throw new Error("Choose a file of outputs.");
  return call("studies/create", { ...asked, file: await upload(file, site.file_bytes) });
}

async function fromDrafts(asked) {
  const [chosen] = fields.drafts.files;
  const typed = fields.typed.value.trim();
  if (Boolean(chosen) === Boolean(typed))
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
    const { name } = await make({ name: fields.study.value, plan: readPlan() });
    prepareForm(site);
    location.hash = addressOf(name);
  }),
);
$("cancel").addEventListener("click", () => (filling ? filling.abort() : (location.hash = "")));
addEventListener("beforeunload", (event) => filling && event.preventDefault());
