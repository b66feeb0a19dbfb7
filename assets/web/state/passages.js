// Which blanks are shown together, and how much of the text is shown around them.

const WHOLE = 360; // a text this short is shown entire
const [FEW_BLANKS, SHORT_TEXT] = [5, 1500]; // and these few blanks in this much text are one passage
const [NEAR, LONGEST] = [180, 420];
const [BEFORE, AFTER] = [110, 80];
const SENTENCE_END = /(?<!\b(?:Mrs?|Ms|Dr|St))[.!?…]["'”’)]*(?=\s)/g;

const closeUp = (text) => text.replace(/\n\s*\n/g, "\n");

function split(blanks, apart) {
  const groups = [];
  for (const blank of blanks) {
    if (groups.length && !apart(groups.at(-1), blank)) groups.at(-1).push(blank);
    else groups.push([blank]);
  }
  return groups;
}

const isShort = (text, blanks) => text.length <= WHOLE || (blanks.length <= FEW_BLANKS && text.length <= SHORT_TEXT);

/** Runs of blanks that are near enough to bear on each other, and so are filled together. */
export function sections(text, blanks) {
  return split(blanks, (group, next) => !isShort(text, blanks) && next.start - group.at(-1).end > NEAR);
}

/** A rewrite is read a paragraph at a time, unless the whole text is short. */
const byParagraph = (text, span) => span.origin === "rewrite" && text.length > WHOLE;

/** The part of its section that is read, and accepted, with `blank`. */
export function passageOf(text, all, blank) {
  const own = (groups) => groups.find((group) => group.includes(blank)) ?? [];
  const newLine = (group, next) => text.slice(group.at(-1).end, next.start).includes("\n");
  const blanks = byParagraph(text, blank) ? own(split(all, newLine)) : all;
  if (isShort(text, blanks)) return blanks;
  return own(split(own(sections(text, blanks)), (group, next) => next.start - group[0].start > LONGEST));
}

/** The end of `text`, from the start of its line or of a sentence if one is near, and otherwise from a word. */
export function lead(text, length = BEFORE) {
  const piece = text.slice(-length);
  const line = piece.slice(piece.lastIndexOf("\n") + 1);
  if (line.length < piece.length && /\p{L}/u.test(line)) return line.trimStart();
  if (text.length <= length) return closeUp(text.trimStart());
  const [stop] = piece.matchAll(SENTENCE_END);
  const rest = stop && piece.slice(stop.index + stop[0].length).trimStart();
  return closeUp(rest?.length > 15 ? rest : `…${piece.replace(/^\S*\s+(?=\S)|^[\uDC00-\uDFFF]/, "")}`);
}

/** The start of `text`, likewise. */
export function trail(text, length = AFTER) {
  const piece = text.slice(0, length);
  const [line] = piece.split("\n");
  if (line.length < piece.length && line.trim()) return line.trimEnd();
  if (text.length <= length) return closeUp(text.trimEnd());
  const stop = [...piece.matchAll(SENTENCE_END)].at(-1);
  return closeUp(
    stop ? piece.slice(0, stop.index + stop[0].length) : `${piece.replace(/\s+\S*$|[\uD800-\uDBFF]$/, "")}…`,
  );
}

/** The text before, between and after `spans`, cut short where it is long: one more piece than there are spans. */
export function surroundings(text, spans) {
  const edges = [0, ...spans.flatMap(({ start, end }) => [start, end]), text.length];
  if (spans.length && byParagraph(text, spans[0])) {
    const lineEnd = text.indexOf("\n", spans.at(-1).end);
    edges[0] = text.lastIndexOf("\n", spans[0].start) + 1;
    if (lineEnd >= 0) edges[edges.length - 1] = lineEnd;
  }
  return Array.from({ length: spans.length + 1 }, (_, index) => {
    const gap = text.slice(edges[2 * index], edges[2 * index + 1]);
    if (text.length <= WHOLE) return gap;
    if (index === 0) return lead(gap);
    if (index === spans.length) return trail(gap);
    return gap.length > BEFORE + AFTER
      ? `${trail(gap).replace(/…$/, "")} … ${lead(gap).replace(/^…/, "")}`
      : closeUp(gap);
  });
}

/** The children of a passage: the surroundings, with `draw(span, index)` in each span's place. */
export function weave(text, spans, draw) {
  return surroundings(text, spans).flatMap((gap, index) =>
    index < spans.length ? [gap, draw(spans[index], index)].flat() : gap,
  );
}
