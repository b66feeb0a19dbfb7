// The history of accepted edits: search, restore, export and delete.

import { switchTo } from "./autosave.js";
import { $, debounce, deleteButton, download, element, when } from "./dom.js";
import { attempt, focusDraft, labelOf, tell } from "./editor.js";
import { unlessDeleted } from "./keeping/delivery.js";
import { withdrawAccepted } from "./record.js";
import { site } from "./server.js";
import { ask, post } from "./wire.js";

const list = $("edit-list");
let oldest = null;
let asked = 0;
const exporters = [...$("history").querySelectorAll("[data-format]")];

async function takeOut(item) {
  item.remove();
  withdrawAccepted();
  $("search").focus();
  if (!list.children.length) await show();
}

/** Opens the text as it was just after the edit, or just before it, beside the drafts that there are. */
async function restore(id, side, item) {
  const edit = await ask("edits/get", { id }).catch(unlessDeleted);
  if (!edit) return (await takeOut(item), tell("That edit has been deleted elsewhere."));
  await switchTo(() => ({ text: edit[side].replace(/\r\n?/g, "\n") }));
  $("history").close();
  focusDraft();
  tell("Restored as a new draft. What you had is under Drafts.");
}

/** `pieces` alternate between plain text and text to be set in `tag`. */
const passage = (pieces, tag, kind) =>
  element(
    "p",
    { class: kind },
    pieces.map((piece, index) => (index % 2 ? element(tag, {}, piece) : piece)),
  );

function row({ id, created_at: time, source, attributes, pieces, found }) {
  const restorer = (label, side, title) =>
    element("button", { title, onclick: attempt((event) => event.detail < 2 && restore(id, side, item)) }, label);
  const item = element(
    "li",
    {},
    passage(pieces, "mark", "passage"),
    found.map((place) => passage(place, "strong", "found quiet")),
    element("span", { class: "quiet spacer" }, [when(time), source, ...attributes.map(labelOf)].join(" · ")),
    restorer("Restore", "text", "Open the text as it was after this edit"),
    restorer("Before it", "draft", "Open the text as it was before this edit"),
    deleteButton(attempt(async () => (await ask("edits/delete", { id }).catch(unlessDeleted), takeOut(item)))),
  );
  return item;
}

async function show(before = null) {
  const [search, turn] = [$("search").value.trim(), ++asked];
  const { edits, more } = await ask("edits/list", { search, before });
  if (turn !== asked) return;
  for (const button of exporters) {
    button.textContent = `Export ${search ? "matches as " : ""}${button.dataset.format.toUpperCase()}`;
  }
  if (before === null) list.replaceChildren();
  list.append(...edits.map(row));
  oldest = edits.at(-1)?.id;
  $("older").hidden = !more;
  const purpose = `Each fill that you accept is kept here${site.public ? ", if you agree to that under Your data" : ""}.`;
  const none = search ? "No edit has those words." : purpose;
  if (!list.children.length) list.append(element("li", { class: "quiet" }, none));
}

$("show-history").hidden = false;
$("show-history").addEventListener(
  "click",
  attempt(async () => (await show(), $("history").showModal())),
);
$("search").addEventListener(
  "input",
  debounce(
    attempt(() => show()),
    200,
  ),
);
$("older").addEventListener(
  "click",
  attempt(() => show(oldest)),
);
for (const button of exporters) {
  const { format } = button.dataset;
  button.addEventListener(
    "click",
    attempt(async () => {
      const search = $("search").value.trim();
      download(`inkfill-edits.${format}`, await (await post("edits/export", { format, search })).blob());
    }),
  );
}
