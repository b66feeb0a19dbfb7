// Pure text. A span is `{start, end}` in UTF-16 units; a change is a span with the `text` that replaces it.

const PAIR = /[\uD800-\uDBFF][\uDC00-\uDFFF]/g;
const pairsIn = (text) => Array.from(text.matchAll(PAIR), (match) => match.index);

function countBelow(sorted, value) {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (sorted[middle] < value) low = middle + 1;
    else high = middle;
  }
  return low;
}

const move = (span, place) => ({ ...span, start: place(span.start), end: place(span.end) });

/** A function that turns the server's spans of `text`, in code points, into the browser's, `shift` further on. */
export function fromServer(text, shift = 0) {
  const points = pairsIn(text).map((unit, before) => unit - before);
  return (span) => move(span, (point) => shift + point + countBelow(points, point));
}

export function toServer(text) {
  const units = pairsIn(text);
  return (span) => move(span, (unit) => unit - countBelow(units, unit));
}

/** Counts the units that agree, up to `most`. `same(from, to)` compares a stretch, which is quicker than unit by unit. */
function agreeing(most, same) {
  let count = 0;
  for (let stride = 4096; stride >= 1; stride /= 8) {
    while (count + stride <= most && same(count, count + stride)) count += stride;
  }
  return count;
}

const splitsPair = (text, offset) => text.codePointAt(offset - 1) > 0xffff;

/** The change that turns `before` into `after`. The caret, which ends what was typed, settles repeated letters. */
export function difference(before, after, caret = 0) {
  const fromEnd = (text, from, to) => text.slice(text.length - to, text.length - from);
  const mostTail = Math.min(before.length, after.length - caret);
  let tail = agreeing(mostTail, (from, to) => fromEnd(before, from, to) === fromEnd(after, from, to));
  if (tail && splitsPair(before, before.length - tail)) tail--;
  const mostStart = Math.min(before.length, after.length) - tail;
  let start = agreeing(mostStart, (from, to) => before.slice(from, to) === after.slice(from, to));
  if (splitsPair(before, start)) start--;
  return { start, end: before.length - tail, text: after.slice(start, after.length - tail) };
}

/** `changes` are in order and do not overlap. */
export function splice(text, changes) {
  let [result, position] = ["", 0];
  for (const change of changes) {
    result += text.slice(position, change.start) + change.text;
    position = change.end;
  }
  return result + text.slice(position);
}

export const wordsAt = (text, { start, end }) => text.slice(start, end);
export const inOrder = (spans) => spans.toSorted((one, other) => one.start - other.start || one.end - other.end);
export const overlap = (one, other) => one.start < other.end && other.start < one.end;
const growth = (change) => change.text.length - (change.end - change.start);

/** Where `spans` lie after `changes`. A span that a change reaches into is gone. */
export function follow(spans, changes) {
  return spans.flatMap((span) => {
    if (changes.some((change) => overlap(change, span))) return [];
    const shift = changes.reduce((sum, change) => sum + (change.end <= span.start ? growth(change) : 0), 0);
    return move(span, (offset) => offset + shift);
  });
}

/** Where a caret lies after `changes`. One that was inside a change, or at its end, goes to the end of the new text. */
export function carry(offset, changes) {
  const passed = changes.filter((change) => change.start < offset || change.end === offset);
  return Math.max(offset, passed.at(-1)?.end ?? 0) + passed.reduce((sum, change) => sum + growth(change), 0);
}

/** Where the new text of each change lies afterwards. */
export function landed(changes) {
  let shift = 0;
  return changes.map((change) => {
    const start = change.start + shift;
    shift += growth(change);
    return { start, end: start + change.text.length };
  });
}

export const countWords = (text) => text.match(/[\p{L}\p{N}]+(?:['’-][\p{L}\p{N}]+)*/gu)?.length ?? 0;
export const splitList = (text) =>
  text
    .split(/[,;]/)
    .map((term) => term.trim())
    .filter(Boolean);
