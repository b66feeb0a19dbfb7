// Connects the page to keeping/saver.js: when to save, and what the writer is told about it.

import { $, debounce } from "./dom.js";
import * as editor from "./editor.js";
import { copyName } from "./keeping/delivery.js";
import { queueEarlierWork } from "./keeping/earlier.js";
import { quietly } from "./keeping/queue.js";
import { Saver } from "./keeping/saver.js";
import { browserShelf } from "./keeping/shelf-browser.js";
import { serverShelf } from "./keeping/shelf-server.js";
import { RETRY, showTrouble, storage } from "./outage.js";
import { recordAccept, recordChoice, records } from "./record.js";
import { site } from "./server.js";
import { ask } from "./wire.js";

const PAUSE = 400;
const LONGEST_UNSAVED = 3000; // for a writer who never pauses
const LAST_OPEN = `inkfill.open.${site.scope}`;
const LABELS = {
  empty: "",
  saving: "Saving…",
  failed: "Not saved",
  saved: site.public ? "Saved in this browser" : "Saved",
  binned: "In the bin",
  deleted: "Deleted",
};

const otherTabs = new BroadcastChannel(LAST_OPEN);
let resumed = false;
let withdrawGone = () => {};

function firstWords() {
  const start = editor.contents().text.trimStart().slice(0, 200);
  const words = start.split("\n")[0].replace(/^#+/, "").trim().split(/\s+/).slice(0, 5);
  const letters = [...words.join(" ").toWellFormed()].slice(0, 60);
  return letters.join("").replace(/[\s.,;:]+$/, "") || "Untitled";
}

export const title = () => $("name").value.trim() || firstWords();

const page = {
  contents() {
    const { text, state } = editor.contents();
    return { name: title(), text, state: { ...state, named: Boolean($("name").value.trim()) } };
  },
  isEmpty() {
    const { text, state } = editor.contents();
    return !text && !state.settings["note"] && !$("name").value.trim();
  },
  rename: (name) => void ($("name").value = name),
  show({ name = "", text = "", state = /** @type {Record<string, any>} */ ({}) }) {
    page.rename(state.named === false ? "" : name);
    // Where only the name differs, opening the draft afresh would lose the writer's place and their undo steps.
    const shown = editor.contents();
    const same = ([field, value]) => JSON.stringify(value) === JSON.stringify(state[field]);
    if (text !== shown.text || !Object.entries(shown.state).every(same)) editor.open({ text, state });
  },
};

const reactions = {
  change: showStatus,
  stored: () => otherTabs.postMessage(null),
  updated: () => editor.tell("This draft now shows the changes made in another tab."),
  revived: () => editor.tell("This draft was in the bin. Writing in it has brought it back."),
  "lost-file": () =>
    editor.warn("This draft was deleted for good elsewhere, and its original file with it. The text is still here."),
  copied: ({ name, isOpen }) =>
    editor.warn(
      `${isOpen ? "This draft" : `“${name}”`} was also changed in another tab, or restored from a backup. ` +
        `Both versions are kept: ${isOpen ? "this one" : "the other"} is now “${copyName(name)}”.`,
    ),
  gone() {
    const { gone, key } = saver.open;
    const restore = { label: "Restore it", action: editor.attempt(() => unbin(key)) };
    withdrawGone =
      gone === "binned"
        ? editor.warn("This draft was moved to the bin in another tab.", restore)
        : editor.warn("This draft was deleted for good in another tab. If you write on, it is saved again.");
  },
};

export const saver = new Saver({
  storage,
  shelf: site.public ? browserShelf() : serverShelf(ask),
  records,
  page,
  report: (event) => reactions[event.kind](event),
});

function showStatus() {
  const { status, problem, open, queue } = saver;
  $("saved").textContent = LABELS[status];
  $("saved").classList.toggle("error", status === "failed" || Boolean(open.gone));
  $("name").placeholder = firstWords();
  if (resumed) quietly(() => sessionStorage.setItem(LAST_OPEN, status === "empty" ? "new" : open.key));
  if (!open.gone) withdrawGone();
  showTrouble("drafts", problem && { error: problem, full: queue.full, title });
  if (queue.failure) retrySoon();
}

const save = () => resumed && saver.save();
const [saveSoon, retrySoon] = [debounce(save, PAUSE), debounce(save, RETRY)];
const catchUp = () => saver.catchUp();

/** Opens what `choose` gives, which is `{name, text, state, original}` for a new draft, and `{}` for an empty one. */
export const switchTo = (choose) => saver.switchTo(choose);

/** The format of the file that the open draft came from, or null. */
export const fileFormat = () => saver.open.file;

export const original = () => saver.original();

/** Queues a record of the open draft for a route, as record.js does for an accept. */
export const queueRecord = (route, body) => records.add(route, body, saver.open);

export async function remove(key, forGood = false) {
  await saver.remove(key, forGood);
  otherTabs.postMessage(null);
}

export async function unbin(key) {
  await saver.shelf.unbin(key);
  otherTabs.postMessage(null);
  await catchUp();
}

/** Opens the draft that this tab had open, or else the one saved last, and sends what earlier pages left waiting. */
export async function resume() {
  const last = quietly(() => sessionStorage.getItem(LAST_OPEN));
  try {
    await queueEarlierWork(saver.queue, site.scope);
    if (last !== "new") await saver.resume(last);
  } finally {
    resumed = true;
    saver.save().then(catchUp);
    records.queue.send();
  }
}

function changed() {
  saver.touched = true;
  if (saver.status === "saving" && $("saved").textContent) $("saved").textContent = LABELS.saving;
  saveSoon();
}

/** Answers whether everything would outlast the page. */
function rescue() {
  if (resumed) saver.capture();
  const queues = [saver.queue, records.queue];
  for (const queue of queues) queue.rescue();
  return queues.every((queue) => queue.safe);
}

editor.subscribe(changed);
editor.onAccept((accepted) => recordAccept(accepted, saver.open));
editor.onChoice((choice) => recordChoice(choice, saver.open));
$("name").addEventListener("input", changed);
setInterval(() => saver.touched && save(), LONGEST_UNSAVED);
otherTabs.onmessage = debounce(() => document.hidden || catchUp(), PAUSE);
addEventListener("focus", catchUp);
addEventListener("online", save);
addEventListener("pagehide", rescue);
addEventListener("beforeunload", (event) => rescue() || event.preventDefault());
document.addEventListener("visibilitychange", () => (document.hidden ? (rescue(), save()) : catchUp()));
