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

/** The change that turns `before` into `after`. The caret, which ends what was typed, settles repeated letters. */
export function difference(before, after, caret = 0) {
  let tail = 0;
  const mostTail = Math.min(before.length, after.length - caret);
  while (tail < mostTail && before[before.length - 1 - tail] === after[after.length - 1 - tail]) tail++;
  let start = 0;
  const mostStart = Math.min(before.length, after.length) - tail;
  while (start < mostStart && before[start] === after[start]) start++;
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
