// One candidate: its passage, its scores, and the ways to accept it.

/** @import {Card, Column, State} from "../state/model.js" */

import { $, element, percent } from "../dom.js";
import { accept, editingKey, editsOf, stopTypingOver, typeOver } from "../state/choosing.js";
import { blankOf, inHand } from "../state/doc.js";
import { weave } from "../state/passages.js";
import { act, state } from "../store.js";
import { wordsAt } from "../text.js";
import { previewing } from "./attention.js";
import { doubtsOf, drawFill } from "./fills.js";
import { showPanel } from "./panel.js";
import { focusDraft, reveal, revealHand } from "./sheet.js";
import { tokenView } from "./tokens.js";

const MEANINGS = {
  relevance: "How likely it is that the filled sentences have the attribute",
  fluency: "How natural the unsteered model finds the fills",
};

const nodeOf = ({ column, rank }) => $(column).querySelector(`.card[data-key="${rank}"]`);
export const acceptButton = (place) => nodeOf(place)?.querySelector(".accept");

/** Accepts, and leaves the focus where the writer's next key belongs: on the next passage, or back in the draft. */
export function acceptCard(card) {
  act(accept, card);
  if (!inHand(state.doc) && !state.jobs.rewrite) {
    reveal(state.placed[0]?.start);
    // On a touch screen the focus would bring up the keyboard.
    if (matchMedia("(hover: hover)").matches) focusDraft();
    return;
  }
  revealHand();
  const next = acceptButton(card) ?? acceptButton({ ...card, rank: 0 });
  if (next) next.focus({ preventScroll: true });
  else if (matchMedia("(hover: hover)").matches) focusDraft();
}

const scoreLine = (scores) =>
  element(
    "span",
    { class: "scores" },
    Object.entries(MEANINGS).map(
      ([name, title]) =>
        scores?.[name] != null && element("span", { title }, `${name} `, element("b", {}, percent(scores[name])), " "),
    ),
  );

/** The button stays, and keeps the focus, while there is nothing to accept. */
const acceptControl = (action) =>
  element(
    "button",
    { class: "outline accept", "data-key": "accept", "aria-disabled": !action && "true", onclick: action },
    "Accept",
  );

const passageOf = (doc, picks, draw) =>
  element(
    "p",
    { class: "passage" },
    weave(
      doc.text,
      picks.map(({ id }) => blankOf(doc, id)),
      (blank, index) => draw(blank, picks[index], index),
    ),
  );

function typedOver(doc, { card, fills }) {
  const picks = card.picks.map((pick, index) => ({ ...pick, fill: fills[index] }));
  const finish = picks.some((pick) => pick.fill?.trim()) && (() => acceptCard({ ...card, picks }));
  const cancel = () => (act(stopTypingOver, card), acceptButton(card)?.focus());
  function onkeydown(event) {
    if (event.isComposing || event.shiftKey || event.ctrlKey || event.metaKey) return;
    const action = { Enter: finish || (() => {}), Escape: cancel }[event.key];
    if (action) (event.preventDefault(), action());
  }
  const field = (blank, pick, index) => [
    blank.origin === "rewrite" && element("del", {}, wordsAt(doc.text, blank)),
    element(
      "textarea",
      {
        rows: 1,
        maxlength: state.site.limits.fill,
        "aria-label": `Fill ${index + 1}`,
        "data-key": blank.id,
        oninput: ({ target }) => act(typeOver, card, fills.with(index, target.value)),
        onkeydown,
      },
      pick.fill,
    ),
  ];
  const buttons = [element("button", { "data-key": "cancel", onclick: cancel }, "Cancel"), acceptControl(finish)];
  return { picks, parts: [passageOf(doc, picks, field), element("div", { class: "row" }, scoreLine(), buttons)] };
}

function asOffered(doc, card) {
  const { picks, column } = card;
  function edit() {
    act(
      typeOver,
      card,
      picks.map((pick) => pick.fill ?? ""),
    );
    nodeOf(card).querySelector("textarea").select();
  }
  function fill(blank, pick) {
    const open = () => showPanel(blank.id, { fill: pick.suggested, column });
    const [edit] = blank.origin === "continue" ? editsOf(doc, [pick]) : [];
    const space = (test) => edit && test(edit.text) && " ";
    const parts = drawFill(blank, wordsAt(doc.text, blank), pick, open);
    return [space((text) => text.startsWith(" ")), ...parts, space((text) => text.endsWith(" "))];
  }
  const doubts = picks.flatMap((pick) =>
    doubtsOf(blankOf(doc, pick.id), wordsAt(doc.text, blankOf(doc, pick.id)), pick),
  );
  const messages = [...new Set(doubts.map((doubt) => doubt.message))];
  const buttons = [
    element("button", { "data-key": "edit", onclick: edit }, "Edit"),
    acceptControl(() => acceptCard(card)),
  ];
  const parts = [
    passageOf(doc, picks, fill),
    messages.length &&
      element(
        "ul",
        { class: "doubts", "aria-label": "Doubts" },
        messages.map((text) => element("li", {}, text)),
      ),
    element("div", { class: "row" }, scoreLine(card.scores), buttons),
    tokenView(picks.map((pick) => pick.candidate?.tokens ?? [])),
  ];
  return { picks, parts };
}

/** @type {(state: State, card: Card) => HTMLElement} */
export function drawCard({ doc, editing }, card) {
  const typing = editing[editingKey(card)];
  const { picks, parts } = typing ? typedOver(doc, typing) : asOffered(doc, card);
  const attributes = { role: "article", "aria-label": `Candidate ${card.rank + 1}`, onlook: previewing(picks) };
  return element("div", { class: "card", "data-key": card.rank, ...attributes }, parts);
}

/** Holds the place of a column's first card, so that the focus can wait on its Accept. */
export const drawEmptyCard = (hint, withAccept) =>
  element(
    "div",
    { class: "card empty", "data-key": 0 },
    element("p", {}, hint),
    withAccept && element("div", { class: "row" }, scoreLine(), acceptControl(null)),
  );
