// The forms that add an attribute. Each keeps what was typed into it until the attribute is saved.

import { choosingColumns } from "../column-picker.js";
import { $, element } from "../dom.js";
import { shownLabel } from "../labels.js";
import { tell } from "../messages.js";
import { call } from "../wire.js";
import { page, runJob } from "./page.js";
import { topicsView } from "./topics.js";

const MOST_BYTES = 25_000_000; // in base64, this stays under the server's limit on a request
const TABLES = ".csv,.tsv,.xlsx,.jsonl,.ndjson,.json,.gz";

const WAYS = {
  examples: {
    title: "New from examples",
    about: "Give sentences with two or more labels. Twenty of each is a start, and a hundred is good.",
    paste: "Examples, one a line",
    placeholder:
      "cosy: The kettle sang on the stove.\neerie: Something moved behind the wall.\n\nTwo columns copied from a spreadsheet work too.",
    files: "Or files with the columns text and label: .csv, .tsv, .xlsx, .jsonl, .json",
    accept: `${TABLES},.txt`,
  },
  voice: {
    title: "New from a voice",
    about: "Give pages to sound like, with no labels: sixty sentences or more, on several subjects if you can.",
    paste: "Pages",
    files: "Or files: .txt, .md, .docx",
    accept: `.txt,.md,.docx,${TABLES}`,
  },
  keywords: {
    title: "New from keywords",
    about: "Name a subject in three or more words. Fills lean to them, and to words like them.",
    paste: "Keywords, with commas between them",
    placeholder: "harbour, tide, sail, anchor",
    rows: 2,
  },
  topics: {
    title: "Discover topics",
    about:
      "Give thirty or more texts with no labels; some hundreds work better. You name the topics before anything is saved.",
    paste: "Texts, one a line",
    files: "Or files with a text in each line, paragraph or row: .txt, .docx, .csv, .tsv, .xlsx, .jsonl, .json",
    accept: `.txt,.md,.docx,${TABLES}`,
    button: "Find topics",
  },
  import: {
    title: "Import a file",
    about: "Add an attribute that was exported from Inkfill. It keeps the name in the file unless you give another.",
    files: "The .safetensors file",
    button: "Import",
  },
};

/** The names typed for topics, which topics.js keeps here until the attribute is saved. */
const topicNames = new Map();

function base64(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve({ name: file.name, data: String(reader.result).replace(/^data:(.*?;base64,)?/, "") });
    reader.onerror = () =>
      reject(new Error(`Could not read ${file.name}. If you have saved it since, choose it again.`));
    reader.readAsDataURL(file);
  });
}

const namingOf = ({ elements }) => ({ name: elements.name.value, replace: elements.replace.checked });

async function materialOf(form) {
  const [text, files] = [form.elements.text?.value ?? "", [...(form.elements.files?.files ?? [])]];
  if (new Blob([text, ...files]).size > MOST_BYTES) {
    throw new Error(`That is over the page's limit of ${MOST_BYTES / 1e6} MB. Use a part of it, or the command line.`);
  }
  return { ...namingOf(form), text, files: await Promise.all(files.map(base64)) };
}

async function finish(form, made) {
  form.reset();
  form.querySelector(".found").replaceChildren();
  await (form.hidden ? page.refresh() : page.open(made.name));
  tell(`Saved. In the editor, choose “${made.name}: ${shownLabel(made, made.labels[0])}”.`);
}

/**
 * Wraps `action` so that a refusal is shown beside the form, with the faulty line of pasted text selected. While the form
 * is at work, a second press does nothing.
 */
const inForm =
  (form, action) =>
  async (...values) => {
    if (form.ariaBusy) return;
    form.ariaBusy = "true";
    const fault = form.querySelector(".fault");
    fault.replaceChildren();
    try {
      await action(...values);
    } catch (error) {
      if (error.name === "AbortError") return;
      fault.append(element("p", { class: "note error", role: "alert" }, error.message));
      if (form.hidden) tell(error.message);
      if (error.line) selectLine(form.elements.text, error.line - 1);
      fault.scrollIntoView({ block: "nearest" });
    } finally {
      form.ariaBusy = null;
    }
  };

function selectLine(box, index) {
  const lines = box.value.split("\n");
  const start = lines.slice(0, index).reduce((sum, line) => sum + line.length + 1, 0);
  // Taking the focus scrolls to a caret, but not to a selection.
  box.blur();
  box.setSelectionRange(start, start);
  box.focus();
  box.setSelectionRange(start, start + (lines[index]?.length ?? 0));
}

async function findTopics(form, count = null, earlier = null, choices = {}) {
  const asked = { ...(await materialOf(form)), count, choices };
  const found = await choosingColumns(() => runJob("Finding topics.", "attributes/discover", asked), choices);
  const choice = earlier ?? { trials: found.trials, best: found.topics.length };
  const create = async (names) => {
    const { texts, key_sentences, assigned } = found;
    const body = { ...namingOf(form), names, texts, key_sentences, assigned };
    await finish(form, await runJob(`Creating ${body.name}.`, "attributes/create-from-topics", body));
    topicNames.clear();
  };
  const recount = (number) =>
    number === choice.best ? findTopics(form, null, null, choices) : findTopics(form, number, choice, choices);
  form
    .querySelector(".found")
    .replaceChildren(...topicsView(found, choice, topicNames, inForm(form, recount), inForm(form, create)));
  form.querySelector(".found h2").focus();
}

async function submit(way, form) {
  if (way === "topics") return findTopics(form);
  const material = await materialOf(form);
  const made =
    way === "import"
      ? await call("attributes/import", { ...namingOf(form), data: material.files[0].data })
      : await choosingColumns((choices) =>
          runJob(`Creating ${material.name}.`, "attributes/create", { ...material, way, choices }),
        );
  return finish(form, made);
}

function build(
  way,
  {
    title,
    about,
    paste = undefined,
    placeholder = undefined,
    rows = 10,
    files = undefined,
    accept = undefined,
    button = "Create",
  },
) {
  const field = (name, label, tag, attributes) =>
    element(
      "div",
      { class: "field" },
      element("label", { for: `${way}-${name}` }, label),
      element(tag, { id: `${way}-${name}`, name, ...attributes }),
    );
  const importing = way === "import";
  const form = element(
    "form",
    { hidden: "", "aria-label": title },
    element("h1", { tabindex: -1 }, title),
    element("p", {}, about),
    field("name", "Name", "input", { required: !importing, autocomplete: "off" }),
    element(
      "label",
      { class: "check quiet" },
      element("input", { type: "checkbox", name: "replace" }),
      "If I have one of this name, make this its next version",
    ),
    paste && field("text", paste, "textarea", { rows, placeholder, required: !files }),
    files && field("files", files, "input", { type: "file", accept, multiple: !importing, required: importing }),
    element("div", {}, element("button", { class: "primary" }, button)),
    element("div", { class: "found" }),
    element("div", { class: "fault" }),
  );
  const send = inForm(form, () => submit(way, form));
  form.addEventListener("submit", (event) => (event.preventDefault(), send()));
  return form;
}

/** The forms, keyed by the part of the address's hash that shows each. */
export const forms = new Map(Object.entries(WAYS).map(([way, texts]) => [`/${way}`, build(way, texts)]));

$("making").append(...forms.values());
addEventListener("beforeunload", (event) => {
  if ([...forms.values()].some(({ elements }) => elements.text?.value.trim() || elements.files?.value))
    event.preventDefault();
});
