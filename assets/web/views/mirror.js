// A copy of the draft under the textarea. It carries the highlights and the preview, and gives the sheet its height.

import { $, element, morph } from "../dom.js";
import { PLACEHOLDER } from "../placeholders.js";
import { countWords, difference } from "../text.js";

/** @typedef {{start: number, end: number, class: string, style?: string}} Mark */

const mirror = $("mirror");
const newLine = (text) => ({ text, words: countWords(text), node: element("div"), drawn: null });

/** A keystroke replaces one of these, however long the draft is. */
let lines = [newLine("")];
let mirrored = "";
mirror.append(lines[0].node);

/** Returns the index of the line that holds `offset`, and the offset where that line starts. */
function lineAt(offset) {
  let [index, start] = [0, 0];
  while (index < lines.length - 1 && offset > start + lines[index].text.length) start += lines[index++].text.length + 1;
  return [index, start];
}

function replaceLines(text) {
  const edit = difference(mirrored, text);
  const [[first, from], [last, lastStart]] = [lineAt(edit.start), lineAt(edit.end)];
  const to = lastStart + lines[last].text.length + text.length - mirrored.length;
  const fresh = text.slice(from, to).split("\n").map(newLine);
  fresh[0].node = lines[first].node;
  for (const line of lines.slice(first + 1, last + 1)) line.node.remove();
  const added = new DocumentFragment();
  for (const line of fresh.slice(1)) added.append(line.node);
  fresh[0].node.after(added);
  lines = lines.slice(0, first).concat(fresh, lines.slice(last + 1));
  mirrored = text;
}

/** `marks` count from the line's start. A later one is drawn over an earlier one, and an empty one shows as a caret. */
function drawLine({ text, node }, marks) {
  const fixed = Array.from(text.matchAll(PLACEHOLDER), (found) => [
    found.index,
    found.index + found[0].length,
    "fixed",
  ]);
  const all = [...marks, ...fixed];
  const cuts = [...new Set([0, text.length, ...all.flatMap(([start, end]) => [start, end])])].sort((a, b) => a - b);
  const pieces = cuts.flatMap((cut, index) => {
    const piece = text.slice(cut, cuts[index + 1]);
    const point = marks.find(([start, end]) => start === cut && end === cut);
    const mark = all.findLast(([start, end]) => start <= cut && cut < end);
    return [
      point?.[2].includes("point") && element("span", { class: point[2] }),
      mark ? element("span", { class: mark[2], style: mark[3] }, piece) : piece,
    ];
  });
  morph(node, [...pieces, !text && element("br")]);
}

/** @type {(text: string, marks: Mark[]) => void} Redraws only the lines that differ. */
export function paint(text, marks) {
  if (text !== mirrored) replaceLines(text);
  const waiting = marks.map((mark, layer) => ({ mark, layer })).sort((one, other) => other.mark.start - one.mark.start);
  let [start, open] = [0, []];
  for (const line of lines) {
    const end = start + line.text.length;
    while (waiting.length && waiting.at(-1).mark.start <= end) open.push(waiting.pop());
    if (open.length || line.drawn !== "") {
      const own = open
        .sort((one, other) => one.layer - other.layer)
        .map(({ mark }) => [
          Math.max(mark.start, start) - start,
          Math.min(mark.end, end) - start,
          mark.class,
          mark.style,
        ]);
      if (line.drawn !== own.join()) drawLine(line, own);
      line.drawn = own.join();
      open = open.filter(({ mark }) => mark.end > end + 1);
    }
    start = end + 1;
  }
}

export const wordCount = () => lines.reduce((sum, line) => sum + line.words, 0);

export function rectangleAt(offset) {
  const [index, start] = lineAt(offset);
  const walker = document.createTreeWalker(lines[index].node, NodeFilter.SHOW_TEXT);
  for (offset -= start; walker.nextNode(); offset -= walker.currentNode.nodeValue.length) {
    if (offset > walker.currentNode.nodeValue.length) continue;
    const range = new Range();
    range.setStart(walker.currentNode, offset);
    return range.getBoundingClientRect();
  }
  return lines[index].node.getBoundingClientRect();
}
