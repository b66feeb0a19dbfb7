// Accepting fills: they go into the draft first, and then into the history.

import { active, draft, edit, emit, inHand, optionsOf } from "./draft.js";
import { stop } from "./jobs.js";
import { alternatives, fillOf, keepingOffers, perColumn, resultOf } from "./offers.js";
import { attributes } from "./settings.js";
import { focusDraft, goTo, reveal } from "./sheet.js";
import { toServer } from "./text.js";

const NO_RESULT = {
  unmodified: [],
  steered: [],
  notes: [],
  seed: 0,
  seconds: 0,
  settings: { seed: null },
  versions: {},
};

/** The result as it was shown for these blanks alone. A candidate's text is not stored, so it is not sent. */
function shown(blanks) {
  const place = toServer(draft.text);
  const result = resultOf(blanks) ?? NO_RESULT;
  return {
    ...result,
    draft: draft.text,
    blanks: blanks.map((blank) => ({
      ...place({ start: blank.start, end: blank.end }),
      kind: optionsOf(blank).kind ?? blank.kind,
      alternatives: perColumn((column) => alternatives(blank, column)),
    })),
    ...perColumn((column) =>
      result[column]
        .map((candidate, rank) => ({
          ...candidate,
          text: "",
          fills: blanks.map((blank) => fillOf(blank, column, rank)),
        }))
        .filter((candidate) => candidate.fills.every(Boolean)),
    ),
  };
}

/** Puts `fills` in the blanks with these `ids`. `source` is "steered", "unmodified" or "edited". */
export function accept(ids, fills, source) {
  const blanks = ids.map((id) => draft.blanks.find((blank) => blank.id === id));
  if (!blanks.every(Boolean)) throw new Error("That blank is no longer in the draft.");
  if (fills.some((fill) => !fill.trim())) throw new Error("A fill is empty. Type some words in it.");
  const result = shown(blanks);
  const accepted = { draft: draft.text, fills, attributes: result.settings.attributes ?? attributes(), source, result };
  const last = blanks.length === active().length;
  keepingOffers(() =>
    edit(
      blanks.map(({ start, end }, index) => ({ start, end, text: fills[index] })),
      { by: source === "edited" ? "writer" : "inkfill" },
    ),
  );
  if (last) {
    stop("");
    reveal(draft.placed[0].start);
    // On a touch screen the focus would bring up the keyboard.
    if (matchMedia("(hover: hover)").matches) focusDraft();
  } else goTo(inHand());
  emit("accept", accepted);
}
