// Keeps the changes that have been made to a text since some earlier moment, however many edits they took.

/**
 * @typedef {object} Tracked
 * @property {number} start Where the change begins in the earlier text.
 * @property {string} was The words that stood there.
 * @property {string} text The words that stand there now.
 * @property {"writer" | "inkfill"} by
 */

/** Joins changes that touch and have the same author, and drops those that have come to nothing. */
function tidy(changes) {
  const joined = [];
  for (const change of changes) {
    const last = joined.at(-1);
    if (last?.by === change.by && last.start + last.was.length === change.start) {
      joined[joined.length - 1] = { ...last, was: last.was + change.was, text: last.text + change.text };
    } else if (change.was || change.text) joined.push(change);
  }
  return joined.filter(({ was, text }) => was !== text);
}

/** Adds one edit of `text`. An earlier change that the edit cuts into keeps its author for what is left of it. */
function trackOne(tracked, text, edit, by) {
  const [before, after] = [[], []];
  let [shift, position, start, was] = [0, edit.start, edit.start, ""];
  for (const change of tracked) {
    const from = change.start + shift;
    const to = from + change.text.length;
    const end = change.start + change.was.length;
    shift = to - end;
    if (from < edit.start && to <= edit.start) {
      before.push(change);
      start = edit.start - shift;
    } else if (from >= edit.end && to > edit.end) after.push(change);
    else {
      const head = change.text.slice(0, Math.max(edit.start - from, 0));
      const tail = change.text.slice(edit.end - from);
      was += text.slice(position, Math.max(from, position));
      position = to;
      if (head) {
        before.push({ ...change, text: head });
        start = end;
      } else if (!tail) was += change.was;
      if (tail) after.push(head ? { ...change, start: end, was: "", text: tail } : { ...change, text: tail });
    }
  }
  was += text.slice(position, Math.max(edit.end, position));
  return tidy([...before, { start, was, text: edit.text, by }, ...after]);
}

/**
 * Returns the tracked changes after `edits` have been made to `text`.
 *
 * @param {Tracked[]} tracked
 * @param {string} text
 * @param {{start: number, end: number, text: string}[]} edits They are in order and do not overlap.
 * @param {Tracked["by"]} by
 * @returns {Tracked[]}
 */
export const track = (tracked, text, edits, by) =>
  edits.reduceRight((changes, edit) => trackOne(changes, text, edit, by), tracked);

/** The tracked changes as edits of the earlier text. */
export const asEdits = (tracked) =>
  tracked.map(({ start, was, text, by }) => ({ start, end: start + was.length, text, by }));

/** Works out the earlier text from the present one. */
export function earlierText(tracked, text) {
  let [earlier, position] = ["", 0];
  for (const change of tracked) {
    const kept = change.start - earlier.length;
    earlier += text.slice(position, position + kept) + change.was;
    position += kept + change.text.length;
  }
  return earlier + text.slice(position);
}
