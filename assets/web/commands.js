// What the buttons around the draft do, and the keys for them.

import { focusCandidates } from "./columns.js";
import { $ } from "./dom.js";
import { hold, inHand, on, redo, undo } from "./draft.js";
import { busy, stop } from "./jobs.js";
import { attempt, hush } from "./messages.js";
import { closePanel, openPanel, panelIsOpen } from "./panel.js";
import { fill, rerun, rewrite } from "./requests.js";
import { box, focusDraft, goTo, insertBlank, reveal, selected, step } from "./sheet.js";

const showHand = () => inHand() && reveal(inHand().start);

/** On a narrow screen the candidates lie under the controls. */
const showResults = () =>
  matchMedia("(max-width: 900px)").matches && $("attribute").scrollIntoView({ behavior: "smooth" });

function startFill(choose) {
  hush();
  return fill(choose, showHand);
}

function startRewrite() {
  hush();
  return rewrite(selected(), () => (goTo(inHand()), hold(inHand())));
}

async function keepMeaning() {
  if (!selected()) throw new Error("Select the words whose meaning you want to keep.");
  insertBlank({ keep: true });
  const { id } = inHand();
  await startFill((blank) => blank.id === id);
}

function escape() {
  if (panelIsOpen()) closePanel();
  else if (busy()) stop();
  else (hush(), focusDraft());
}

const BUTTONS = {
  insert: () => insertBlank(),
  reword: keepMeaning,
  "show-panel": () => openPanel(inHand()),
  undo,
  redo,
  fill: () => (showResults(), startFill()),
  rewrite: () => (showResults(), startRewrite()),
  stop: () => (stop(), $("fill").focus()),
  previous: () => step(-1),
  next: () => step(1),
  "show-keys": () => $("keys").showModal(),
};

const KEYS = {
  "mod+b": BUTTONS.insert,
  "mod+k": keepMeaning,
  "mod+.": BUTTONS["show-panel"],
  "mod+g": focusCandidates,
  "mod+z": undo,
  "mod+shift+z": redo,
  "mod+y": redo,
  "mod+enter": () => startFill(),
  "mod+shift+enter": startRewrite,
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

document.addEventListener(
  "keydown",
  attempt((event) => {
    const action = KEYS[keyName(event)];
    if (!action || event.isComposing || event.defaultPrevented || box.disabled) return;
    if (document.querySelector("#inkfill dialog[open]")) return;
    const inField = event.target !== box && event.target.matches("textarea, input:not([type=range], [type=checkbox])");
    if (inField && [undo, redo, BUTTONS.insert, keepMeaning].includes(action)) return;
    if (event.altKey && event.target.matches("select")) return;
    event.preventDefault();
    // A field commits its value on losing the focus, and that must happen while its blank is still in hand.
    if (inField) (event.target.blur(), event.target.focus());
    return action();
  }),
);

for (const [id, action] of Object.entries(BUTTONS))
  $(id).addEventListener(
    "click",
    attempt(() => action()),
  );
on(
  "settings",
  attempt(({ id, settled }) => settled && !["model", "seed"].includes(id) && rerun()),
);
