// The list of named drafts, new drafts, and the examples.

import { current, remove, switchTo } from "./autosave.js";
import { $, debounce, deleteButton, element, when } from "./dom.js";
import { draft, edit, on } from "./draft.js";
import { attempt, hush, tell } from "./messages.js";
import { fill } from "./requests.js";
import { site } from "./server.js";
import { loadSettings } from "./settings.js";
import { focusDraft } from "./sheet.js";
import { shelf } from "./shelf.js";

const SHORT = 600; // beyond this the writer is at work, and the examples are put away

async function open(id) {
  await switchTo(() => shelf.get(id));
  $("drafts").close();
  focusDraft();
}

function row({ id, name, updated_at: time }) {
  return element(
    "li",
    {},
    element(
      "button",
      { class: "title", "aria-current": String(id === current.id), onclick: attempt(() => open(id)) },
      name,
    ),
    element("span", { class: "quiet" }, when(time)),
    deleteButton(attempt(async () => (await remove(id), list()))),
  );
}

async function list() {
  const drafts = await shelf.list();
  $("draft-list").replaceChildren(...drafts.map(row));
  if (!drafts.length)
    $("draft-list").append(element("li", { class: "quiet" }, "A draft appears here as soon as you write in it."));
}

/** An example replaces nothing but another example. */
async function tryExample({ draft: text, attribute }) {
  hush();
  if (draft.text.trim() && !site.examples.some((example) => example.draft === draft.text)) {
    await switchTo(() => ({}));
    tell("The example opened as a new draft. What you had is under Drafts.");
  }
  loadSettings({ attribute });
  edit([{ start: 0, end: draft.text.length, text }], { highlight: false });
  await fill();
}

$("drafts-place").textContent = site.public
  ? "Your drafts are kept in this browser. The server reads your text to make suggestions, and stores none of it unless you agree."
  : "Your drafts are saved on this computer as you write. Click the title at the top of the page to rename one.";
$("examples").append(
  ...site.examples.map((example) =>
    element("button", { title: example.draft, onclick: attempt(() => tryExample(example)) }, example.name),
  ),
);
$("new").addEventListener(
  "click",
  attempt(async () => (await switchTo(() => ({})), focusDraft())),
);
$("show-drafts").addEventListener(
  "click",
  attempt(async () => {
    await switchTo(() => current).catch(() => {}); // saves first; the list is of use even if that fails
    await list();
    $("drafts").showModal();
  }),
);
on(
  "text",
  debounce(() => ($("examples").hidden = draft.text.length > SHORT), 0),
);
