// The history of accepted edits: search, restore, export and delete.

import { switchTo } from "./autosave.js";
import { $, debounce, deleteButton, download, element, when } from "./dom.js";
import { attempt, tell } from "./messages.js";
import { call, post, site } from "./server.js";
import { labelOf } from "./settings.js";
import { focusDraft } from "./sheet.js";

const list = $("edit-list");
let oldest = null;
let controller = null;

/** Opens the text as it was just after the edit, or just before it, beside the drafts that there are. */
async function restore(id, side) {
  const edit = await call("edits/get", { id });
  await switchTo(() => ({ text: edit[side].replace(/\r\n?/g, "\n") }));
  $("history").close();
  focusDraft();
  tell("Restored as a new draft. What you had is under Drafts.");
}

function row({ id, created_at: time, source, attributes, pieces }) {
  const passage = pieces.map((piece, index) => (index % 2 ? element("mark", {}, piece) : piece));
  const item = element(
    "li",
    {},
    element("p", { class: "passage" }, passage),
    element("span", { class: "quiet spacer" }, [when(time), source, ...attributes.map(labelOf)].join(" · ")),
    element(
      "button",
      { title: "Open the text as it was after this edit", onclick: attempt(() => restore(id, "text")) },
      "Restore",
    ),
    element(
      "button",
      { title: "Open the text as it was before this edit", onclick: attempt(() => restore(id, "draft")) },
      "Before it",
    ),
    deleteButton(
      attempt(async () => {
        await call("edits/delete", { id });
        item.remove();
        $("search").focus();
        if (!list.children.length) await show();
      }),
    ),
  );
  return item;
}

async function show(before = null) {
  controller?.abort();
  controller = new AbortController();
  const search = $("search").value.trim();
  const { edits, more } = await call("edits/list", { search, before }, controller.signal);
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
for (const button of $("history").querySelectorAll("[data-format]")) {
  const { format } = button.dataset;
  button.addEventListener(
    "click",
    attempt(async () => {
      download(`inkfill-edits.${format}`, await (await post("edits/export", { format })).blob());
    }),
  );
}
