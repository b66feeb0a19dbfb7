// What the buttons around the draft do, and the keys for them.

import { $ } from "../dom.js";
import { hush } from "../messages.js";
import { problemClosed, suggesting } from "../state/activity.js";
import { discard } from "../state/choosing.js";
import { inHand, selectedWords } from "../state/doc.js";
import { redo, undo } from "../state/undo.js";
import { insertBlank, markContinuation, turn } from "../state/writing.js";
import { act, state } from "../store.js";
import { guarded, stop } from "../work/jobs.js";
import { fill, rewrite } from "../work/suggesting.js";
import { focusAlternative } from "./alternatives.js";
import { focusCandidates } from "./columns.js";
import { hidePanel, showPanel } from "./panel.js";
import { box, focusDraft, noteSelection, revealHand, travel } from "./sheet.js";

/** On a narrow screen the candidates lie under the controls, so the page goes there when they are asked for. */
export function showResults() {
  if (matchMedia("(max-width: 900px)").matches) $("status-place").scrollIntoView({ behavior: "smooth" });
}

function insert(keep = false) {
  focusDraft();
  act(insertBlank, keep);
  revealHand();
}

function fillHand() {
  const { id } = inHand(state.doc);
  return fill({ choose: (blank) => blank.id === id });
}

function keepMeaning() {
  const words = selectedWords(state.doc);
  if (!words) throw new Error("Select the words whose meaning you want to keep.");
  if (words.end - words.start > state.site.limits.fill)
    throw new Error("That is too long for one blank. Rewrite it instead.");
  insert(true);
  return fillHand();
}

export function continueWriting() {
  if (!state.doc.text.trim()) throw new Error("Write a few words first, so that there is something to continue.");
  act(markContinuation);
  return fillHand();
}

function go(direction) {
  const inLists = $("alternatives").contains(document.activeElement);
  act(turn, direction, document.activeElement === box);
  revealHand();
  if (inLists) focusAlternative();
}

/** Each press does the mildest thing that is left, so going back to the draft never stops the suggestions. */
function escape() {
  if (state.panel) hidePanel();
  else if (document.activeElement !== box) focusDraft();
  else if (inHand(state.doc)?.origin === "continue") act(discard, "continue");
  else if (suggesting(state)) stop();
  else (hush(), act(problemClosed));
}

const BUTTONS = {
  insert: () => insert(),
  continue: () => (matchMedia("(hover: hover)").matches && focusDraft(), showResults(), continueWriting()),
  reword: () => (showResults(), keepMeaning()),
  "show-panel": () => showPanel(),
  undo: () => travel(undo),
  redo: () => travel(redo),
  fill: () => (showResults(), fill({ onFound: revealHand })),
  rewrite: () => (showResults(), rewrite()),
  stop: () => ((state.panel ? $("more") : $("fill")).focus({ preventScroll: true }), stop()),
  previous: () => go(-1),
  next: () => go(1),
  "show-keys": () => $("keys").showModal(),
};

/** In any other field, these keys are that field's own. */
const DRAFT_KEYS = {
  "mod+b": BUTTONS.insert,
  "mod+j": continueWriting,
  "mod+k": keepMeaning,
  "mod+z": BUTTONS.undo,
  "mod+shift+z": BUTTONS.redo,
  "mod+y": BUTTONS.redo,
};
const KEYS = {
  "mod+.": BUTTONS["show-panel"],
  "mod+g": focusCandidates,
  "mod+enter": () => fill(),
  "mod+shift+enter": rewrite,
  "mod+o": () => $("open").click(),
  "mod+s": () => $("show-save").click(),
  "alt+arrowup": BUTTONS.previous,
  "alt+arrowdown": BUTTONS.next,
  escape,
};

// On a Mac, Ctrl+B and Ctrl+K move and delete in every text field, so the commands use ⌘ alone.
const MOD = /Mac|iP/.test(navigator.platform) ? "metaKey" : "ctrlKey";

function keyName(event) {
  // A Cyrillic or Greek layout reports its own letter, so go by the key's place there.
  const key = /^[\u0080-\uffff]$/.test(event.key) ? event.code.replace("Key", "") : (event.key ?? "");
  const parts = [
    event[MOD] && "mod",
    event.altKey && "alt",
    event.shiftKey && key !== "." && "shift",
    key.toLowerCase(),
  ];
  return parts.filter(Boolean).join("+");
}

const run = guarded((action) => (noteSelection(), action()));

document.addEventListener("keydown", (event) => {
  const target = /** @type {HTMLElement} */ (event.target);
  const inField = target !== box && target.matches("textarea, input:not([type=range], [type=checkbox], [type=radio])");
  const action = KEYS[keyName(event)] ?? (!inField && DRAFT_KEYS[keyName(event)]);
  if (!action || event.isComposing || event.defaultPrevented || box.disabled) return;
  if (document.querySelector("#inkfill dialog[open]") || (event.altKey && target.matches("select"))) return;
  event.preventDefault();
  run(action);
});

for (const [id, action] of Object.entries(BUTTONS)) $(id).addEventListener("click", () => run(action));
$("goal-instruction").addEventListener("keydown", (event) => {
  // A rewrite that is under way starts again by itself when the field changes.
  if (keyName(event) === "enter" && !event.isComposing && !state.doc.rewrite) run(BUTTONS.rewrite);
});

// The second click of a double click would land on whatever has taken the first one's place.
$("inkfill").addEventListener(
  "click",
  (event) => {
    if (event.detail < 2 || !event.target.closest("button:not([data-repeats]), [role=button]")) return;
    event.preventDefault();
    event.stopPropagation();
  },
  true,
);
