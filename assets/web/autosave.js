// Keeps the open draft saved. Until a change is on the shelf, a rescue copy of it waits in localStorage, where the
// next page to open finds it. A draft that another tab has changed is never overwritten: this tab's text becomes a copy.

import { $, debounce, download } from "./dom.js";
import { draft, load, on, savedBlanks } from "./draft.js";
import { hush, tell, warn } from "./messages.js";
import { site } from "./server.js";
import { loadSettings, randomSeed, savedSettings } from "./settings.js";
import { shelf } from "./shelf.js";

const RETRY = 3000;
const RESCUES = `inkfill.unsaved.${site.scope}.`;
const RESCUE = RESCUES + randomSeed();
const LAST_OPEN = `inkfill.open.${site.scope}`;

/** `ours` holds fingerprints of the text last saved and of any sent since, whose answer may have been lost. */
export let current = { id: null, revision: 0, ours: [], file: null };
let savedAs = "";
let failure = "";
let queue = Promise.resolve();

/** Storage can be full or switched off; the shelf is the real save. */
function quietly(action) {
  try {
    return action();
  } catch {
    return null;
  }
}

function fingerprint(text) {
  let [low, high] = [0, 0];
  for (let index = 0; index < text.length; index++) {
    low = (Math.imul(low, 31) + text.charCodeAt(index)) | 0;
    high = Math.imul(high ^ text.charCodeAt(index), 16777619);
  }
  return `${text.length}.${low}.${high}`;
}

function firstWords() {
  const words = draft.text.trimStart().slice(0, 200).split("\n")[0].replace(/^#+/, "").trim().split(/\s+/).slice(0, 5);
  return (
    [...words.join(" ").toWellFormed()]
      .slice(0, 60)
      .join("")
      .replace(/[\s.,;:]+$/, "") || "Untitled"
  );
}

export const title = () => $("name").value.trim() || firstWords();

function contents() {
  const state = {
    named: Boolean($("name").value.trim()),
    settings: savedSettings(),
    blanks: savedBlanks(),
    file: current.file,
  };
  return { name: title(), text: draft.text, state };
}

const blank = () => current.id === null && !draft.text && !$("name").value.trim();
const dirty = () => !blank() && JSON.stringify(contents()) !== savedAs;

function show(text) {
  $("saved").textContent = text;
  $("saved").classList.toggle("error", Boolean(failure));
  $("name").placeholder = firstWords();
}

const showSaved = () => show(blank() ? "" : dirty() ? "Saving…" : site.public ? "Saved in this browser" : "Saved");

function rescue() {
  if (dirty()) quietly(() => localStorage.setItem(RESCUE, JSON.stringify({ ...current, ...contents() })));
  else quietly(() => localStorage.removeItem(RESCUE));
}

/** Puts a record on the shelf. Answers `{id, revision}`, with `copy` (a name) or `newer` (a draft) after a conflict. */
async function persist({ id, revision, ours, name, text, state }) {
  if (id === null) return shelf.create({ name, text, state });
  const answer = await shelf.save({ id, revision, name, text, state });
  if (answer.revision) return { id, revision: answer.revision };
  const theirs = answer.conflict;
  if (theirs && (theirs.text === text || ours.includes(fingerprint(theirs.text)))) {
    return persist({ id, revision: theirs.revision, ours, name, text, state });
  }
  if (theirs && ours[0] === fingerprint(text)) return { id, revision, newer: theirs };
  if (!theirs) return shelf.create({ name, text, state });
  const copy = `${name} (copy)`;
  const original = await shelf.original(id);
  return { ...(await shelf.create({ name: copy, text, state: { ...state, named: true }, original })), copy };
}

const copied = (name) =>
  `This draft was also changed in another tab. Both versions are kept: this one is now “${name}”.`;

async function saveOnce() {
  if (dirty()) {
    const sent = contents();
    current.ours = [...new Set([...current.ours, fingerprint(sent.text)])];
    rescue();
    const { id, revision, copy, newer } = await persist({ ...current, ...sent });
    if (newer) return draft.text === sent.text ? openHere(newer) : saveOnce();
    Object.assign(current, { id, revision, ours: [fingerprint(sent.text)] });
    savedAs = JSON.stringify(sent);
    quietly(() => sessionStorage.setItem(LAST_OPEN, id));
    if (copy) {
      $("name").value = copy;
      warn(copied(copy));
      return saveOnce();
    }
  }
  rescue();
  if (failure && $("message").textContent.includes(failure)) hush();
  failure = "";
  showSaved();
}

const inTurn = (work) => (queue = queue.catch(() => {}).then(work));

function failed(error) {
  if (!failure) {
    const action = () => download(`${title()}.txt`, new Blob([draft.text], { type: "text/plain" }));
    warn(`Not saved. ${error.message}`, { label: "Download the text", action });
  }
  failure ||= `Not saved. ${error.message}`;
  show("Not saved");
  retrySoon();
}

const save = () => inTurn(saveOnce).catch(failed);
const [saveSoon, retrySoon] = [debounce(save, 500), debounce(save, RETRY)];
// A writer who never pauses is saved all the same.
setInterval(() => !failure && dirty() && save(), 5000);

function openHere({ id = null, revision = 0, name = "", text = "", state = /** @type {Record<string, any>} */ ({}) }) {
  current = { id, revision, ours: [fingerprint(text)], file: state.file ?? null };
  $("name").value = state.named === false ? "" : name;
  loadSettings({ note: "", ...state.settings });
  load(text, state.blanks);
  savedAs = id === null ? "" : JSON.stringify(contents());
  quietly(() => sessionStorage.setItem(LAST_OPEN, id ?? "new"));
  rescue();
  showSaved();
}

/** Opens what `choose` gives (`{}` is a new draft), once the draft now open is safely saved. */
export function switchTo(choose) {
  return inTurn(async () => {
    await saveOnce();
    const next = await choose();
    if (next.id === current.id && next.revision === current.revision) return;
    while (dirty()) await saveOnce();
    openHere(next);
  });
}

export function remove(id) {
  return inTurn(async () => {
    await shelf.remove(id);
    if (id === current.id) openHere({});
  });
}

/** Deletes every draft, the open one and rescue copies too. */
export function removeAll() {
  return inTurn(async () => {
    for (const { id } of await shelf.list()) await shelf.remove(id);
    for (const key of rescueKeys()) localStorage.removeItem(key);
    openHere({});
  });
}

const rescueKeys = () => (quietly(() => Object.keys(localStorage)) ?? []).filter((name) => name.startsWith(RESCUES));

/** Saves what earlier pages left unsaved. Answers with the last such draft's `id`, or a record still `unsaved`. */
async function recover() {
  let id = null;
  for (const key of rescueKeys()) {
    const record = JSON.parse(localStorage.getItem(key));
    if (!record) continue;
    const [newest] = record.id === null && record.ours.length > 1 ? await shelf.list() : [];
    const created = newest && (await shelf.get(newest.id));
    // The page may have closed between creating the draft and hearing its id.
    if (created && record.ours.slice(1).includes(fingerprint(created.text)))
      Object.assign(record, { id: created.id, revision: created.revision });
    const answer = await persist(record).catch((error) => ({ error }));
    localStorage.removeItem(key);
    if (answer.error) return { unsaved: record };
    if (answer.copy) warn(copied(answer.copy));
    id = answer.id;
  }
  return { id };
}

/** Opens the draft that this tab had open, or else the one saved last. */
export function resume() {
  return inTurn(async () => {
    const last = quietly(() => sessionStorage.getItem(LAST_OPEN));
    const { id, unsaved } = await recover();
    if (unsaved) {
      openHere(unsaved);
      [current.ours, savedAs] = [unsaved.ours, ""];
      rescue();
      return showSaved();
    }
    const drafts = await shelf.list();
    const chosen = drafts.find((one) => one.id === (id ?? Number(last))) ?? (last === "new" ? null : drafts[0]);
    openHere(chosen ? await shelf.get(chosen.id) : {});
  });
}

/** For a draft whose text is the same as here: opening it anew would only lose the undo steps. */
function adoptTitle({ revision, name, state }) {
  current.revision = revision;
  $("name").value = state.named === false ? "" : name;
  savedAs = JSON.stringify(contents());
}

/** Catches up with another tab, if nothing here is unsaved. */
function catchUp() {
  inTurn(async () => {
    if (current.id === null || dirty()) return;
    const held = await shelf.get(current.id);
    if (dirty() || held.revision === current.revision) return;
    if (held.text === draft.text) return adoptTitle(held);
    openHere(held);
    tell("This draft now shows the changes made in another tab.");
  }).catch(() => {}); // the next save reports whatever is wrong
}

function changed() {
  if (!failure && !blank()) show("Saving…");
  saveSoon();
}

on("text options settings", changed);
$("name").addEventListener("input", changed);
addEventListener("focus", catchUp);
addEventListener("pagehide", rescue);
document.addEventListener("visibilitychange", () => document.hidden && (rescue(), save()));
addEventListener("beforeunload", (event) => {
  rescue();
  if (dirty() && !quietly(() => localStorage.getItem(RESCUE))) event.preventDefault();
});
