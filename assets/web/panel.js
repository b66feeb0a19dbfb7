// The blank in hand: its alternatives, the writer's own words for it, and its options.

import { accept } from "./accept.js";
import { $, element, redraw } from "./dom.js";
import { active, draft, edit, hold, inHand, on, optionsOf, wordsOf } from "./draft.js";
import { attempt } from "./messages.js";
import { alternatives, bestFill, COLUMNS, keepingOffers } from "./offers.js";
import { lead, sections, trail } from "./passages.js";
import { Picker } from "./picker.js";
import { adjust, decline, dismiss, more, refill } from "./requests.js";
import { attributes } from "./settings.js";
import { focusDraft, goTo } from "./sheet.js";
import { splitList } from "./text.js";

const TITLES = { unmodified: "Unmodified", steered: "Steered" };

const [panel, own] = [$("panel"), $("own-words")];
const picker = new Picker($("own-attribute"), {
  plain: [
    ["", "Like the rest"],
    ["none", "No steering"],
  ],
  inherited: () => (inHand().attributes?.length ? inHand().attributes : attributes()),
  onchange: attempt(() => set({ attributes: picker.aims.length || picker.first === "none" ? picker.aims : undefined })),
});
let shownId = null;
let opener = null;
let drawn = "";

export const panelIsOpen = () => !panel.hidden;
const words = () => [...$("alternatives").querySelectorAll(".words")];
const firstWords = () => $("alternatives").querySelector(".steered .words") ?? words()[0];

/** `from` names the fill that was clicked: `{fill, column, opener}`. */
export function openPanel(blank, from = {}) {
  if (!blank) throw new Error("There is no blank yet. Put the caret where you want words and insert one.");
  panel.hidden = false;
  [shownId, opener] = [null, from.opener];
  goTo(blank);
  hold(blank);
  draw();
  own.value = from.fill ?? own.value;
  // The panel takes the lower part of the side, so bring the candidate up out of its way.
  const mark = $("columns").querySelector(`[data-key="${opener}"]`);
  (mark?.closest(".card") ?? $("columns").querySelector(".card"))?.scrollIntoView({ block: "nearest" });
  const clicked = words().find((button) => button.textContent === from.fill && button.dataset.column === from.column);
  (clicked ?? firstWords() ?? $("kind")).focus();
}

export function closePanel() {
  const focused = panel.contains(document.activeElement);
  panel.hidden = true;
  const mark = $("columns").querySelector(`[data-key="${opener}"]`);
  if (focused) mark ? mark.focus() : focusDraft();
}

async function take(fill, column) {
  const blank = inHand();
  const near = sections(draft.text, active())
    .find((section) => section.includes(blank))
    .map(({ id }) => id);
  const source = column ?? COLUMNS.findLast((name) => alternatives(blank, name).includes(fill)) ?? "edited";
  accept([blank.id], [fill], source);
  if (panelIsOpen()) (firstWords() ?? own).focus();
  await refill(({ id }) => near.includes(id));
}

function toggleLock(fill) {
  if (!fill.trim() && optionsOf(inHand()).lock === undefined) throw new Error("Type or choose the words to lock.");
  const lock = optionsOf(inHand()).lock === fill || !fill.trim() ? undefined : fill;
  own.value = fill;
  return adjust(inHand(), { lock });
}

function row(blank, fill, column, index) {
  const key = `${column}-${index}`;
  const locked = optionsOf(blank).lock === fill;
  return element(
    "li",
    {},
    element(
      "button",
      {
        class: "words",
        title: "Take it",
        "data-key": key,
        "data-column": column,
        onclick: attempt((event) => event.detail < 2 && take(fill, column)),
      },
      fill,
    ),
    element(
      "button",
      {
        "aria-label": `Lock ${fill}`,
        "aria-pressed": String(locked),
        title: "Keep it in every candidate, and refill the other blanks around it",
        "data-key": `${key}-lock`,
        onclick: attempt(() => toggleLock(fill)),
      },
      locked ? "Locked" : "Lock",
    ),
    element(
      "button",
      {
        "aria-label": `Dismiss ${fill}`,
        title: "Never offer this here again",
        "data-key": `${key}-dismiss`,
        onclick: attempt(() => dismiss(blank, fill)),
      },
      "✕",
    ),
  );
}

function drawAlternatives(blank) {
  const lists = COLUMNS.map((column) => [column, alternatives(blank, column)]).filter(([, fills]) => fills.length);
  const picture = JSON.stringify([blank.id, lists, optionsOf(blank).lock]);
  if (picture === drawn) return;
  drawn = picture;
  const groups = lists.map(([column, fills]) =>
    element(
      "div",
      { class: column },
      element("h3", {}, TITLES[column]),
      element(
        "ul",
        { "aria-label": `${TITLES[column]} alternatives` },
        fills.map((fill, index) => row(blank, fill, column, index)),
      ),
    ),
  );
  const none = element("p", { class: "quiet" }, "No suggestions for this blank yet. Press More, or fill the blanks.");
  redraw($("alternatives"), groups.length ? groups : [none], () => firstWords() ?? panel);
  $("alternatives").querySelector(":focus")?.scrollIntoView({ block: "nearest" });
}

function drawLock() {
  const { lock } = optionsOf(inHand());
  $("lock").textContent = lock !== undefined && [lock, ""].includes(own.value) ? "Unlock" : "Lock";
}

function draw() {
  const blank = inHand();
  $("show-panel").disabled = !blank;
  if (panel.hidden) return;
  if (!blank) return closePanel();
  const options = optionsOf(blank);
  $("panel-title").textContent =
    `${blank.rewrite ? "Change" : "Blank"} ${active().indexOf(blank) + 1} of ${active().length}`;
  const [before, after] = [lead(draft.text.slice(0, blank.start), 60), trail(draft.text.slice(blank.end), 50)];
  $("panel-context").replaceChildren(
    before.replace(/\s+/g, " "),
    element("mark", {}, wordsOf(blank)),
    after.replace(/\s+/g, " "),
  );
  drawAlternatives(blank);
  if (shownId !== blank.id) {
    shownId = blank.id;
    own.value = options.lock ?? "";
    $("kind").value = options.kind ?? "";
    $("keywords").value = options.keywords?.join(", ") ?? "";
    picker.show(options.attributes ?? [], options.attributes ? "none" : "");
  }
  $("kind").options[0].textContent = `Automatic (${blank.kind})`;
  $("keywords").placeholder = blank.keywords.join(", ") || "storm, oak tree";
  picker.rename("", blank.attributes?.length ? "As typed" : "Like the rest");
  $("meaning-row").hidden = options.was === undefined;
  $("meaning").checked = Boolean(options.keep);
  $("meaning-label").textContent = `Stay close to “${options.was}”`;
  $("put-back").hidden = options.was === undefined && !blank.rewrite;
  $("undismiss").hidden = !options.dismissed?.length;
  $("undismiss").textContent = `Bring back ${options.dismissed?.length} dismissed`;
  drawLock();
}

function putBack() {
  const blank = inHand();
  if (blank.rewrite) decline([blank]);
  else keepingOffers(() => edit([{ start: blank.start, end: blank.end, text: optionsOf(blank).was }]));
  if (inHand()) goTo(inHand());
}

function askMore(length, than = own.value || bestFill(inHand())) {
  return more(inHand(), length, than);
}

function alternativeKey(event) {
  const current = event.target.closest("li")?.querySelector(".words");
  if (!current || event.ctrlKey || event.metaKey || event.altKey) return;
  const fill = current.textContent;
  const [column, index] = current.dataset.key.split("-");
  const move = (key) => () => $("alternatives").querySelector(`[data-key="${key}"]`)?.focus();
  const action = {
    arrowup: move(`${column}-${Number(index) - 1}`),
    arrowdown: move(`${column}-${Number(index) + 1}`),
    arrowleft: move("unmodified-0"),
    arrowright: move("steered-0"),
    e: () => ((own.value = fill), own.select()),
    l: () => toggleLock(fill),
    d: () => dismiss(inHand(), fill),
    m: () => askMore(),
    "-": () => askMore("shorter", fill),
    "+": () => askMore("longer", fill),
  }[{ "=": "+", Delete: "d" }[event.key] ?? event.key.toLowerCase()];
  if (!action) return;
  event.preventDefault();
  return action();
}

const set = (changed) => adjust(inHand(), changed);
const listeners = {
  "alternatives keydown": alternativeKey,
  "own submit": (event) => (event.preventDefault(), take(own.value)),
  "own-words input": drawLock,
  "lock click": () => toggleLock(own.value),
  "more click": () => askMore(),
  "shorter click": () => askMore("shorter"),
  "longer click": () => askMore("longer"),
  "close-panel click": closePanel,
  "kind change": ({ target }) => set({ kind: target.value || undefined }),
  "keywords change": ({ target }) => set({ keywords: target.value.trim() ? splitList(target.value) : undefined }),
  "meaning change": ({ target }) => set({ keep: target.checked }),
  "undismiss click": () => (panel.focus(), set({ dismissed: [] })),
  "put-back click": putBack,
};
for (const [name, listener] of Object.entries(listeners)) {
  const [id, type] = name.split(" ");
  $(id).addEventListener(type, attempt(listener));
}
on("text blanks hand options offers", draw);
on("load", () => (panel.hidden = true));
