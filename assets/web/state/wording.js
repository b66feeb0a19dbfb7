// Compares a rewritten span with the writer's words, word by word.

const TOKEN = /[\p{L}\p{M}\p{N}]+(?:['’][\p{L}\p{N}]+)*|\s+|[^]/gu;
const MOST_PAIRS = 250_000; // Two texts that would need a larger table are shown as one change.

/** For each pair of places, how many characters the rest of the two lists have in common. Spaces count for little. */
function commonLengths(old, fresh) {
  const table = Array.from({ length: old.length + 1 }, () => new Float32Array(fresh.length + 1));
  for (let row = old.length - 1; row >= 0; row--) {
    const worth = old[row].trim().length || 0.25;
    for (let column = fresh.length - 1; column >= 0; column--) {
      const matched = old[row] === fresh[column] ? worth + table[row + 1][column + 1] : 0;
      table[row][column] = Math.max(matched, table[row + 1][column], table[row][column + 1]);
    }
  }
  return table;
}

/**
 * The edits that turn `was` into `now`. Changed words with only a space between them make one edit, and a space
 * that ends both sides of an edit is left out of it.
 *
 * @returns {import("./model.js").Edit[]}
 */
export function wordEdits(was, now) {
  const [old, fresh] = [was.match(TOKEN) ?? [], now.match(TOKEN) ?? []];
  if (old.length * fresh.length > MOST_PAIRS) return [{ start: 0, end: was.length, text: now }];
  const table = commonLengths(old, fresh);
  const edits = [];
  let [row, column, offset] = [0, 0, 0];
  while (row < old.length || column < fresh.length) {
    if (old[row] === fresh[column]) {
      offset += old[row++].length;
      column++;
      continue;
    }
    const between = was.slice(edits.at(-1)?.end, offset);
    if (edits.length && !between.trim()) edits.at(-1).text += between;
    else edits.push({ start: offset, end: offset, text: "" });
    const dropped = column === fresh.length || (row < old.length && table[row + 1][column] >= table[row][column + 1]);
    if (dropped) offset += old[row++].length;
    else edits.at(-1).text += fresh[column++];
    edits.at(-1).end = offset;
  }
  return edits.map((edit) =>
    edit.start < edit.end && was[edit.end - 1] === " " && edit.text.endsWith(" ")
      ? { ...edit, end: edit.end - 1, text: edit.text.slice(0, -1) }
      : edit,
  );
}

/** Names the stretch of the writer's words that an edit replaces. */
export const stretchOf = ({ start, end }) => `${start}-${end}`;
