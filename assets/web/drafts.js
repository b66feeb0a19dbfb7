// The list of named drafts, with their earlier versions and the bin, and new drafts.

import { remove, saver, switchTo, unbin } from "./autosave.js";
import { backupsPart } from "./backups.js";
import { $, deleteButton, element, plural, when } from "./dom.js";
import { attempt, focusDraft, tell } from "./editor.js";
import { BIN_DAYS } from "./keeping/shelf-browser.js";
import { site } from "./server.js";

const PREVIEW = 1500;

/** The second click of a double click is ignored, since it may land on another row. */
const button = (label, action, attributes = {}) =>
  element("button", { ...attributes, onclick: attempt((event) => event.detail < 2 && action(event)) }, label);
const quiet = (text, tag = "span") => element(tag, { class: "quiet" }, text);

function leave() {
  $("drafts").close();
  focusDraft();
}

/** Runs an action that takes the pressed button's row out of its list, and moves the focus to a neighbour. */
async function thenList(pressed, action) {
  const rows = pressed.closest("ul");
  const place = [...rows.children].indexOf(pressed.closest("li"));
  await action();
  await list();
  const neighbour = rows.checkVisibility() && (rows.children[place] ?? rows.lastElementChild)?.querySelector("button");
  (neighbour || $("drafts").querySelector("button")).focus();
}

function versionRow(key, { revision, name, words, updated_at: time }) {
  const preview = element("p", { class: "passage" });
  const look = async () => {
    const { text } = await saver.shelf.version(key, revision);
    preview.textContent = text.length > PREVIEW ? `${text.slice(0, PREVIEW / 2)} … ${text.slice(-PREVIEW / 2)}` : text;
  };
  const restore = async () => {
    await saver.restore(key, revision);
    leave();
    tell("That version is restored. What it replaced is now among the versions.");
  };
  return element(
    "li",
    {},
    element(
      "details",
      { class: "spacer", ontoggle: attempt(({ target }) => target.open && look()) },
      element("summary", {}, `${when(time)} `, quiet(`${plural(words, "word")} · ${name}`)),
      preview,
    ),
    button("Restore", restore),
  );
}

function row({ key, name, updated_at: time, job }) {
  const versions = element("ul", { class: "list versions", "aria-label": `Earlier versions of ${name}`, hidden: "" });
  const toggle = async ({ target }) => {
    if (versions.hidden) {
      const kept = (await saver.shelf.versions(key)).map((version) => versionRow(key, version));
      const none = "None yet. One is kept every ten minutes as you write, before a large cut, and when you come back.";
      versions.replaceChildren(...(kept.length ? kept : [quiet(none, "li")]));
    }
    versions.hidden = !versions.hidden;
    target.setAttribute("aria-expanded", String(!versions.hidden));
  };
  // What has not reached the shelf cannot go to the bin, so deleting it must be confirmed.
  const discard = job
    ? deleteButton(attempt(() => thenList(discard, () => remove(key))))
    : button("Delete", () => thenList(discard, async () => (await remove(key), tell(`“${name}” is in the bin.`))));
  const open = async () => (await switchTo(() => saver.read(key)), leave());
  return element(
    "li",
    {},
    button(name, open, { class: "title", "aria-current": String(key === saver.open.key) }),
    quiet(job ? "Not saved yet" : when(time)),
    !job && button("Versions", toggle, { "aria-expanded": "false" }),
    discard,
    versions,
  );
}

function binRow({ key, name, binned_at: time }) {
  const days = Math.max(1, Math.ceil(BIN_DAYS - (Date.now() - Date.parse(time)) / 86_400_000));
  const erase = deleteButton(attempt(() => thenList(erase, () => remove(key, true))));
  return element(
    "li",
    {},
    element("span", { class: "title" }, name),
    quiet(`${plural(days, "day")} left`),
    button("Restore", ({ target }) => thenList(target, () => unbin(key))),
    erase,
  );
}

async function list() {
  const drafts = await saver.list();
  const [kept, binned] = [false, true].map((inBin) => drafts.filter((draft) => Boolean(draft.binned_at) === inBin));
  const none = quiet("A draft appears here as soon as you write in it.", "li");
  $("draft-list").replaceChildren(...(kept.length ? kept.map(row) : [none]));
  if (saver.queue.failure)
    $("draft-list").append(quiet("Saved drafts may be missing here until saving works again.", "li"));
  $("bin-list").replaceChildren(...binned.map(binRow));
  $("bin").hidden = !binned.length;
  $("bin").querySelector("summary").textContent = `Bin (${binned.length})`;
}

$("drafts-place").textContent = site.public
  ? "Your drafts are kept in this browser. The server reads your text to make suggestions, and stores none of it unless you agree."
  : "Your drafts are saved on this computer as you write. Click the title at the top of the page to rename one.";
if (!site.public) $("drafts").append(backupsPart());
$("new").addEventListener(
  "click",
  attempt(async () => (await switchTo(() => ({})), focusDraft())),
);
$("show-drafts").addEventListener(
  "click",
  attempt(async () => {
    await saver.settle();
    await list();
    $("drafts").showModal();
  }),
);
