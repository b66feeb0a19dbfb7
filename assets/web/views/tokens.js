// A candidate token by token: where gradient steering changed a word, and what that gained.

import { element, plural } from "../dom.js";

const RIVAL_WORDS = 4;

const points = (gain) => `${gain < 0 ? "−" : "+"}${Math.round(Math.abs(gain) * 100)}`;

function beginning(text) {
  const words = text.trim().split(" ");
  return words.slice(0, RIVAL_WORDS).join(" ") + (words.length > RIVAL_WORDS ? "…" : "") || "the end";
}

function token({ text, changed, rival, gain }) {
  const verdict = gain !== null && `${changed ? "was" : "not"} “${beginning(rival)}” ${points(gain)}`;
  return element(
    "li",
    { class: changed && "changed" },
    element("span", {}, text ? text.trim() || "␣" : "(end)"),
    verdict && element("small", {}, " ", verdict),
  );
}

/** `fills` has a list of tokens for each blank. Null where there are none, as with guided steering. */
export function tokenView(fills) {
  const shown = fills.filter((tokens) => tokens.length);
  if (!shown.length) return null;
  const changes = shown.flat().filter((each) => each.changed).length;
  return element(
    "details",
    { class: "tokens" },
    element("summary", {}, `Token by token: ${changes ? plural(changes, "change") : "no change"}`),
    shown.map((tokens) => element("ol", { "aria-label": "Tokens of a fill" }, tokens.map(token))),
    shown.flat().some((each) => each.gain !== null) &&
      element(
        "p",
        {},
        "“Was” marks a change, and “not” one that gained too little for what it cost in fluency. The number is the gain in points of relevance.",
      ),
  );
}
