// A placeholder such as ⟦picture⟧ stands for a part of a Word file. It is deleted whole, and nothing is typed into it.

export const PLACEHOLDER = /⟦[^⟦⟧\r\n]{1,80}⟧/gu;
const REACH = 170; // The longest placeholder, in UTF-16 units.

function around(text, offset) {
  const from = Math.max(0, offset - REACH);
  return [...text.slice(from, offset + REACH).matchAll(PLACEHOLDER)]
    .map((match) => ({ start: from + match.index, end: from + match.index + match[0].length }))
    .find(({ start, end }) => start < offset && offset < end);
}

/** The selection that an input of this type should act on, so that it cuts no placeholder in two. */
export function wholeSelection(text, start, end, inputType) {
  if (start < end) return [around(text, start)?.start ?? start, around(text, end)?.end ?? end];
  if (!inputType.startsWith("delete")) {
    const caret = around(text, start)?.end ?? start;
    return [caret, caret];
  }
  const reached = around(text, start) ?? around(text, start + (inputType.endsWith("Forward") ? 1 : -1));
  return reached ? [reached.start, reached.end] : [start, end];
}
