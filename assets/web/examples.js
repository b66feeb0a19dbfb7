// The examples under the draft.

import { switchTo } from "./autosave.js";
import { $, debounce, element } from "./dom.js";
import { draft, edit, on } from "./draft.js";
import { attempt, hush, tell } from "./messages.js";
import { fill } from "./requests.js";
import { site } from "./server.js";
import { loadSettings } from "./settings.js";

const SHORT = 600; // beyond this the writer is at work, and the examples are put away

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

$("examples").append(
  ...site.examples.map((example) =>
    element("button", { title: example.draft, onclick: attempt(() => tryExample(example)) }, example.name),
  ),
);
on(
  "text",
  debounce(() => ($("examples").hidden = draft.text.length > SHORT), 0),
);
