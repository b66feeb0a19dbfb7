// The draft: a plain textarea over its mirror. What is typed goes to the state, and only the writer's own actions come back.

import { $, plural, setText } from "../dom.js";
import { editsOf } from "../state/choosing.js";
import { inHand, ofOrigin, selectedWords } from "../state/doc.js";
import { driftOf } from "../state/shades.js";
import { redo, undo } from "../state/undo.js";
import { select, typed } from "../state/writing.js";
import { act, state, watch } from "../store.js";
import { follow, landed, splice } from "../text.js";
import { paint, rectangleAt, wordCount } from "./mirror.js";

export const box = $("draft");
const scroller = $("scroller");

/** The text that the box is known to hold. Reading it back would cost time in a long draft. */
let boxed = "";
let compositions = 0;
/** Where the sheet was before a preview scrolled it. */
let scrolledFrom = null;

export const focusDraft = () => box.focus({ preventScroll: true });

function scrollTo(offset) {
  const [place, view] = [rectangleAt(offset), scroller.getBoundingClientRect()];
  if (place.top < view.top + 8 || place.bottom > view.bottom - view.height / 5) {
    scroller.scrollTop += place.top - view.top - view.height / 3;
  }
}

/** Scrolls the sheet, if it must, so that `offset` is in view. */
export function reveal(offset) {
  scrolledFrom = null;
  if (offset !== undefined) scrollTo(offset);
}

export const revealHand = () => reveal(inHand(state.doc)?.start);

/** The browser reports a new selection a moment late, so a command reads it first. */
export const noteSelection = () => act(select, [box.selectionStart, box.selectionEnd]);

export function travel(direction) {
  const before = state.doc.text;
  act(direction);
  if (state.doc.text !== before) reveal(state.doc.selection[1]);
}

function marksOf({ doc, placed, shades, problem }) {
  const hand = doc.blanks.length > 1 && inHand(doc);
  const classes = (blank) => [
    { typed: "blank", rewrite: "blank span", continue: "point" }[blank.origin],
    blank.options.lock && "locked",
    blank === hand && "hand",
    problem?.ids.includes(blank.id) && "faulty",
  ];
  const { drifting } = driftOf(shades);
  return [
    ...(doc.rewrite?.part ? [{ ...doc.rewrite.part, class: "part" }] : []),
    ...shades.map((shade) => ({
      ...shade,
      class: drifting.has(shade) ? "shaded drift" : "shaded",
      style: `--strength: ${(0.32 * shade.relevance).toFixed(2)}`,
    })),
    ...placed.map((span) => ({ ...span, class: "placed" })),
    ...doc.blanks.map((blank) => ({ ...blank, class: classes(blank).filter(Boolean).join(" ") })),
  ];
}

function drawMirror(state) {
  const { doc, preview } = state;
  const edits = editsOf(doc, preview ?? []);
  box.parentElement.classList.toggle("previewing", edits.length > 0);
  if (!edits.length) {
    paint(doc.text, marksOf(state));
    if (scrolledFrom !== null) scroller.scrollTop = scrolledFrom;
    scrolledFrom = null;
    const counts = `${plural(wordCount(), "word")} · ${plural(ofOrigin(doc, "typed").length, "blank")}`;
    return setText($("count"), state.unparsed || counts);
  }
  const previewed = landed(edits).map((span) => ({ ...span, class: "previewed" }));
  const others = marksOf(state).filter((mark) => mark.start < mark.end);
  paint(splice(doc.text, edits), [...follow(others, edits), ...previewed]);
  scrolledFrom ??= scroller.scrollTop;
  scrollTo(previewed[0].start);
}

function drawBox({ doc }) {
  const [start, end] = doc.selection;
  if (boxed !== doc.text) {
    const { scrollTop } = scroller;
    box.value = boxed = doc.text;
    scroller.scrollTop = scrollTop;
  }
  if (box.selectionStart !== start || box.selectionEnd !== end) box.setSelectionRange(start, end);
}

watch(({ doc }) => [doc.text, doc.selection], drawBox);
watch(
  ({ doc, placed, shades, preview, problem, unparsed }) => [
    doc.text,
    doc.blanks,
    doc.hand,
    doc.rewrite,
    placed,
    shades,
    preview,
    problem,
    unparsed,
  ],
  drawMirror,
);
watch(
  ({ opened }) => [opened],
  () => ((scrolledFrom = null), (scroller.scrollTop = 0)),
);
watch(
  ({ doc, past, future }) => [!selectedWords(doc), !inHand(doc), !past.length, !future.length],
  ({ doc, past, future }) => {
    $("reword").disabled = !selectedWords(doc);
    $("show-panel").disabled = !inHand(doc);
    // These stay focusable, since the press that uses up the last step is made on them.
    $("undo").setAttribute("aria-disabled", String(!past.length));
    $("redo").setAttribute("aria-disabled", String(!future.length));
  },
);

// The browser has one undo for all the fields of a page, and it knows nothing of accepted fills.
document.addEventListener("beforeinput", (event) => {
  const direction = { historyUndo: undo, historyRedo: redo }[event.inputType];
  const inDraft = document.activeElement === box;
  if (direction && (inDraft || event.target !== document.activeElement)) event.preventDefault();
  if (direction && inDraft) travel(direction);
  else if (inDraft && !event.isComposing) noteSelection();
});
box.addEventListener("compositionstart", () => (noteSelection(), compositions++));
box.addEventListener("input", ({ inputType, isComposing }) => {
  const kind = isComposing || /Composition/.test(inputType) ? `composition ${compositions}` : inputType || "insertText";
  boxed = box.value;
  act(typed, { text: boxed, selection: [box.selectionStart, box.selectionEnd], kind, time: Date.now() });
  if (/Paste/.test(kind)) reveal(box.selectionEnd);
});
box.addEventListener("scroll", () => (box.scrollTop = 0));
document.addEventListener("selectionchange", () => document.activeElement === box && noteSelection());
