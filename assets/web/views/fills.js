// Draws one blank's fill inside a card: a rewritten span word by word, with any doubts marked at their words.

/** @import {Blank, Pick} from "../state/model.js" */

import { element } from "../dom.js";
import { toggleStretch } from "../state/choosing.js";
import { stretchOf, wordEdits } from "../state/wording.js";
import { act } from "../store.js";

/** The attributes of a word in running text that acts as a button. A real button would not wrap with the line. */
const pressable = (action) => ({
  role: "button",
  tabindex: 0,
  onclick: action,
  onkeydown(event) {
    if (!["Enter", " "].includes(event.key) || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    action();
  },
});

/** Returns a function that draws the next piece of a fill. A doubt about dropped words shows as a sign in their place. */
function doubting(doubts) {
  let dropped = doubts.filter(({ start, end }) => start === end);
  return (text, from) => {
    const to = from + text.length;
    const inner = doubts.flatMap(({ start, end }) => [start, end]).filter((cut) => from < cut && cut < to);
    const cuts = [...new Set([from, ...inner, to])].sort((a, b) => a - b);
    return cuts.flatMap((cut, index) => {
      const here = dropped.filter(({ start }) => start <= cut);
      dropped = dropped.filter(({ start }) => start > cut);
      const piece = text.slice(cut - from, (cuts[index + 1] ?? to) - from);
      const doubt = piece && doubts.find(({ start, end }) => start <= cut && cut < end);
      return [
        here.length &&
          element("span", { class: "doubt dropped", title: here.map((each) => each.message).join(" ") }, "⚠"),
        doubt ? element("span", { class: "doubt", title: doubt.message }, piece) : piece,
      ];
    });
  };
}

/** Each edit of a rewritten span, with where its words start in the suggestion and whether the writer kept their own. */
function changesOf(blank, was, suggested) {
  let shift = 0;
  return wordEdits(was, suggested).map((edit) => {
    const from = edit.start + shift;
    shift += edit.text.length - (edit.end - edit.start);
    return { ...edit, from, kept: Boolean(blank.options.kept?.includes(stretchOf(edit))) };
  });
}

/** @type {(blank: Blank, was: string, pick: Pick) => any[]} A doubt goes when the writer keeps their own words there. */
export function doubtsOf(blank, was, { candidate, suggested }) {
  if (!candidate?.doubts.length) return [];
  const kept = changesOf(blank, was, suggested).filter((change) => change.kept);
  const settled = ({ start, end }) => kept.some(({ from, text }) => from <= start && end <= from + text.length);
  return candidate.doubts.filter((doubt) => !settled(doubt));
}

function ownWords(blank, words, change) {
  const label = words.trim() ? `Keep “${words.trim()}”` : `Leave out “${change.text.trim()}”`;
  return element(
    "del",
    {
      ...pressable(() => act(toggleStretch, blank.id, stretchOf(change))),
      class: !words.trim() && "added",
      "aria-label": label,
      "aria-pressed": String(change.kept),
      title: change.kept ? "Kept as you wrote it. Click to take the suggestion." : label,
      "data-key": `${blank.id} ${stretchOf(change)}`,
    },
    words,
  );
}

/** @type {(blank: Blank, was: string, pick: Pick, open: () => void) => any[]} `was` is what stands in the draft. */
export function drawFill(blank, was, pick, open) {
  if (!pick.fill) return [element("span", { class: "waiting" }, was || " …")];
  const locked = blank.options.lock !== undefined;
  const title = locked ? "Locked. Click to unlock or change it." : "Click for alternatives";
  const mark = (key, words) =>
    element("mark", { ...pressable(open), class: locked && "locked", title, "data-key": key }, words);
  const piece = doubting(doubtsOf(blank, was, pick));
  if (blank.origin !== "rewrite") return [mark(blank.id, piece(pick.fill, 0))];
  const parts = [];
  let [position, offset] = [0, 0];
  for (const change of changesOf(blank, was, pick.suggested)) {
    parts.push(...piece(was.slice(position, change.start), offset));
    parts.push(ownWords(blank, was.slice(change.start, change.end), change));
    if (!change.kept && change.text) parts.push(mark(`${blank.id} ${change.start}`, piece(change.text, change.from)));
    [position, offset] = [change.end, change.from + change.text.length];
  }
  return [...parts, ...piece(was.slice(position), offset)];
}
