// The draft box: a plain textarea over a mirror that carries the highlights and gives the sheet its height.

import { $, debounce, element, plural } from "./dom.js";
import {
  active,
  blankAt,
  canRedo,
  canUndo,
  draft,
  edit,
  emit,
  hold,
  inHand,
  on,
  optionsOf,
  redo,
  undo,
  wordsOf,
} from "./draft.js";
import { countWords, difference } from "./text.js";

export const box = $("draft");
const [mirror, scroller] = [$("mirror"), $("scroller")];
let drawn = [];
let shades = [];
let painted = null;

const inputs = () => [draft.text, draft.blanks, draft.hand, draft.placed, shades];

export function setShades(marks) {
  shades = marks;
  paint();
}

function marks() {
  const hand = active().length > 1 ? inHand() : null;
  const blanks = draft.blanks.map((blank) => ({
    ...blank,
    class: `blank${optionsOf(blank).lock ? " locked" : ""}${blank === hand ? " hand" : ""}`,
  }));
  const placed = draft.placed.map((span) => ({ ...span, class: "placed" }));
  return [...shades, ...placed, ...blanks];
}

/** Each line with its marks, which count from the line's start. A later mark is drawn over an earlier one. */
function markedLines() {
  const waiting = marks()
    .map((mark, layer) => ({ ...mark, layer }))
    .sort((one, other) => other.start - one.start);
  let [start, open] = [0, []];
  return draft.text.split("\n").map((text) => {
    const end = start + text.length;
    while (waiting.length && waiting.at(-1).start < end) open.push(waiting.pop());
    open = open.filter((mark) => mark.end > start).sort((one, other) => one.layer - other.layer);
    const own = open.map((mark) => [
      Math.max(mark.start - start, 0),
      Math.min(mark.end - start, text.length),
      mark.class,
      mark.style,
    ]);
    start = end + 1;
    return { text, own, key: own.join() };
  });
}

function drawLine({ text, own }) {
  const cuts = [...new Set([0, text.length, ...own.flatMap(([start, end]) => [start, end])])].sort((a, b) => a - b);
  const pieces = cuts.slice(1).map((end, index) => {
    const piece = text.slice(cuts[index], end);
    const mark = own.findLast(([from, to]) => from < end && end <= to);
    return mark ? element("span", { class: mark[2], style: mark[3] }, piece) : piece;
  });
  return element("div", {}, text ? pieces : element("br"));
}

/** Redraws only the lines that differ, so a keystroke costs one line however long the draft is. */
function paint() {
  if (painted?.every((part, index) => part === inputs()[index])) return;
  painted = inputs();
  const lines = markedLines();
  const same = (one, other) => one && other && one.text === other.text && one.key === other.key;
  let [head, tail] = [0, 0];
  while (same(lines[head], drawn[head])) head++;
  const most = Math.min(lines.length, drawn.length) - head;
  while (tail < most && same(lines.at(-1 - tail), drawn.at(-1 - tail))) tail++;
  const nodes = [...mirror.children];
  const following = nodes[drawn.length - tail] ?? null;
  for (let index = head; index < Math.max(lines.length, drawn.length) - tail; index++) {
    const [inOld, inNew] = [index < drawn.length - tail, index < lines.length - tail];
    if (!inNew) nodes[index].remove();
    else if (!inOld) mirror.insertBefore(drawLine(lines[index]), following);
    else if (!same(lines[index], drawn[index])) nodes[index].replaceWith(drawLine(lines[index]));
  }
  drawn = lines;
}

function rectangleAt(offset) {
  let index = 0;
  while (index < drawn.length - 1 && offset > drawn[index].text.length) offset -= drawn[index++].text.length + 1;
  const walker = document.createTreeWalker(mirror.children[index], NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const { length } = walker.currentNode.nodeValue;
    if (offset <= length) {
      const range = new Range();
      range.setStart(walker.currentNode, offset);
      return range.getBoundingClientRect();
    }
    offset -= length;
  }
  return mirror.children[index].getBoundingClientRect();
}

/** Scrolls the sheet, if it must, so that `offset` is in view. */
export function reveal(offset) {
  const [place, view] = [rectangleAt(offset), scroller.getBoundingClientRect()];
  if (place.top < view.top + 8 || place.bottom > view.bottom - view.height / 5) {
    scroller.scrollTop += place.top - view.top - view.height / 3;
  }
}

export const focusDraft = () => box.focus({ preventScroll: true });

export function goTo(span) {
  box.setSelectionRange(span.end, span.end);
  reveal(span.start);
}

/** Takes the next blank in hand, or with -1 the one before. */
export function step(direction) {
  const blanks = active();
  if (!blanks.length) return;
  const caret = box.selectionStart;
  let index = blanks.indexOf(inHand()) + direction;
  if (document.activeElement === box && !blankAt(caret)) {
    index = blanks.filter((blank) => blank.end < caret).length + Math.min(direction, 0);
  }
  const blank = blanks.at(index % blanks.length);
  goTo(blank);
  hold(blank);
}

/** The selection without the space at its ends. */
export function selected() {
  const span = { start: box.selectionStart, end: box.selectionEnd };
  const words = wordsOf(span);
  if (!words.trim()) return null;
  return { start: span.end - words.trimStart().length, end: span.start + words.trimEnd().length };
}

/** Turns the selected words into a blank, or puts a new blank at the caret. */
export function insertBlank({ keep = false } = {}) {
  const words = selected();
  focusDraft();
  if (words) return edit([{ ...words, text: "___" }], { blank: { was: wordsOf(words), keep } });
  const caret = blankAt(box.selectionEnd)?.end ?? box.selectionEnd;
  const before = /[\p{L}\p{N}\p{Extended_Pictographic}.,;:!?…_\])”]$/u.test(
    draft.text.slice(Math.max(caret - 2, 0), caret),
  );
  const after = /^[\p{L}\p{N}_[]/u.test(draft.text.slice(caret, caret + 2));
  edit([{ start: caret, end: caret, text: `${before ? " " : ""}___${after ? " " : ""}` }], { blank: {} });
  reveal(caret);
}

function count() {
  const blanks = draft.blanks.filter((blank) => !blank.rewrite).length;
  const counts = `${plural(countWords(draft.text), "word")} · ${plural(blanks, "blank")}`;
  $("count").textContent = draft.problem || counts;
}

function caretMoved() {
  if (document.activeElement !== box || box.value !== draft.text) return;
  draft.selection = [box.selectionStart, box.selectionEnd];
  $("reword").disabled = !selected();
  const blank = blankAt(box.selectionStart);
  if (blank) hold(blank);
  emit("caret");
}

on("text", ({ typed, reveal: jump }) => {
  if (!typed) {
    const scrolled = scroller.scrollTop;
    box.value = draft.text;
    box.setSelectionRange(...draft.selection);
    paint();
    scroller.scrollTop = scrolled;
  } else paint();
  if (jump || /Paste/.test(typed)) reveal(box.selectionEnd);
  $("undo").disabled = !canUndo();
  $("redo").disabled = !canRedo();
  $("reword").disabled = !selected();
});
on("blanks hand", paint);
on("options", () => ((painted = null), paint()));
on("text blanks", debounce(count, 250));

box.addEventListener("beforeinput", (event) => {
  // The browser's own undo (from its menus) knows nothing of accepted fills.
  const travel = { historyUndo: undo, historyRedo: redo }[event.inputType];
  if (travel) {
    event.preventDefault();
    travel();
  } else if (!event.isComposing) draft.selection = [box.selectionStart, box.selectionEnd];
});
box.addEventListener("input", (event) => {
  if (box.value === draft.text) return;
  edit([difference(draft.text, box.value, box.selectionEnd)], { typed: event.inputType || "insertText" });
});
box.addEventListener("scroll", () => (box.scrollTop = 0));
document.addEventListener("selectionchange", caretMoved);
