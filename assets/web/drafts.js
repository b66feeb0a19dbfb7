// The list of named drafts, and new drafts.

import { current, remove, switchTo } from "./autosave.js";
import { $, deleteButton, element, when } from "./dom.js";
import { attempt, focusDraft } from "./editor.js";
import { site } from "./server.js";
import { shelf } from "./shelf.js";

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

$("drafts-place").textContent = site.public
  ? "Your drafts are kept in this browser. The server reads your text to make suggestions, and stores none of it unless you agree."
  : "Your drafts are saved on this computer as you write. Click the title at the top of the page to rename one.";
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
