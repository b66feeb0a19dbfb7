// Which parts of a text to mark for a rater. Each function returns pieces, of which every second one is marked.

const WORDS = /\s+|\S+/g;
const TOKENS = /[\p{L}\p{M}\p{N}]+(?:['’][\p{L}]+)*|\[[^[\]\n]*\]|_+|\s+|[^]/gu;

/** If two texts are mostly the same, marks the part between their common beginning and their common end. */
export function differences(texts) {
  const [a, b] = texts.map((text) => text.match(WORDS));
  const plain = texts.map((text) => [text]);
  if (!b || texts[0] === texts[1]) return plain;
  const shorter = Math.min(a.length, b.length);
  let [start, end] = [0, 0];
  while (start < shorter && a[start] === b[start]) start++;
  while (start + end < shorter && a.at(-1 - end) === b.at(-1 - end)) end++;
  if (3 * (start + end) < shorter) return plain;
  return [a, b].map((words) =>
    [words.slice(0, start), words.slice(start, words.length - end), words.slice(words.length - end)].map((part) =>
      part.join(""),
    ),
  );
}

/**
 * Marks what `text` has that `draft` lacks. It compares only the two texts, so every system is marked in the same way.
 * Spaces take no part in the comparison, and are marked when they lie between two marked words.
 */
export function additions(draft, text) {
  const tokens = text.match(TOKENS) ?? [];
  const solid = (all) => all.filter((token) => token.trim());
  const added = lacking(solid(draft.match(TOKENS) ?? []), solid(tokens));
  const pieces = [""];
  let next = 0;
  for (const token of tokens) {
    const marked = token.trim() ? added[next++] : Boolean(added[next - 1] && added[next]);
    if (marked !== (pieces.length % 2 === 0)) pieces.push("");
    pieces[pieces.length - 1] += token;
  }
  return pieces;
}

/** For each of `after`, whether it lies outside the common end and the longest subsequence shared with `before`. */
function lacking(before, after) {
  let [rows, columns] = [before.length, after.length];
  const result = after.map(() => true);
  while (rows && columns && before[rows - 1] === after[columns - 1]) {
    result[--columns] = false;
    rows--;
  }
  // shared[i][j] is the length of the longest subsequence that the two lists share from i and from j on.
  const shared = Array.from({ length: rows + 1 }, () => new Uint16Array(columns + 1));
  for (let i = rows - 1; i >= 0; i--) {
    for (let j = columns - 1; j >= 0; j--) {
      shared[i][j] = before[i] === after[j] ? shared[i + 1][j + 1] + 1 : Math.max(shared[i + 1][j], shared[i][j + 1]);
    }
  }
  for (let i = 0, j = 0; i < rows && j < columns;) {
    if (before[i] === after[j]) {
      result[j++] = false;
      i++;
    } else if (shared[i + 1][j] >= shared[i][j + 1]) i++;
    else j++;
  }
  return result;
}
