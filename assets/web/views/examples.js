// The examples under the draft.

import { switchTo } from "../autosave.js";
import { $, element } from "../dom.js";
import { hush, tell } from "../messages.js";
import { OF_THE_PIECE } from "../state/model.js";
import { CAREFUL, chosenModel, QUICK } from "../state/settings.js";
import { showExample } from "../state/writing.js";
import { act, state, watch } from "../store.js";
import { guarded } from "../work/jobs.js";
import { fill, rewrite } from "../work/suggesting.js";
import { continueWriting, showResults } from "./commands.js";

const SHORT = 600; // beyond this the writer is at work, and the examples are put away
const { examples } = state.site;

/** An example replaces nothing but another example, and never a notebook that the writer has written in. */
async function tryExample({ draft: text, action = "fill", careful, attribute, settings = undefined }) {
  const { doc } = state;
  const showing = examples.find((example) => example.draft === doc.text);
  hush();
  if ((doc.text.trim() && !showing) || doc.settings.note !== (showing?.settings?.note ?? "")) {
    await switchTo(() => ({}));
    tell("The example opened as a new draft. What you had is under Drafts.");
  }
  const upgrade = careful && chosenModel(state) === QUICK && state.careful.state !== "unavailable";
  const aims = [attribute].flat().filter(Boolean);
  act(showExample, text, { ...OF_THE_PIECE, ...settings, attribute: aims, ...(upgrade && { model: CAREFUL }) });
  $("notebook").open = Boolean(settings?.note);
  showResults();
  await { fill, rewrite, continue: continueWriting }[action]();
}

$("examples").append(
  ...examples.map((example) =>
    element("button", { title: example.draft, onclick: guarded(() => tryExample(example)) }, example.name),
  ),
);
watch(
  ({ doc }) => [doc.text.length > SHORT],
  ({ doc }) => ($("examples").hidden = doc.text.length > SHORT),
);
