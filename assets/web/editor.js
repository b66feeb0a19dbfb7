// What the rest of the page may use of the editor. Saving, files and the history import this, and nothing behind it.

import { draft, load, on, savedBlanks } from "./draft.js";
import { loadSettings, savedSettings } from "./settings.js";
import { asEdits, earlierText } from "./state/tracking.js";
import { toServer } from "./text.js";

export { attempt, hush, tell, warn } from "./messages.js";
export { labelOf } from "./settings.js";
export { focusDraft } from "./sheet.js";

/** The open draft as plain JSON. `open` takes the same shape, and ignores any other field of `state`. */
export const contents = () => ({
  text: draft.text,
  state: { settings: savedSettings(), blanks: savedBlanks(), changes: draft.changes },
});

/**
 * Puts another draft in the editor. Settings that it does not name stay as they are, but its notebook starts empty.
 * With `state.changes` set to `[]`, the editor tracks every change to this text from now on.
 */
export function open({ text = "", state = /** @type {Record<string, any>} */ ({}) }) {
  loadSettings({ note: "", ...state.settings });
  load(text, state.blanks, state.changes ?? null);
}

/** Calls `listener` after each change to `contents()`. That includes every keystroke, so it must be quick. */
export const subscribe = (listener) => on("text options settings", () => listener());

/**
 * The changes made since tracking began, or null for a draft that is not tracked. They are in order and do not overlap,
 * and their offsets count code points of the text as it was then. `by` is "inkfill" for an accepted suggestion.
 *
 * @returns {{start: number, end: number, text: string, by: "writer" | "inkfill"}[] | null}
 */
export const changes = () =>
  draft.changes && asEdits(draft.changes).map(toServer(earlierText(draft.changes, draft.text)));

/** Calls `listener` with the body for the route `accept`, each time that fills have gone into the draft. */
export const onAccept = (listener) => on("accept", listener);

/**
 * What the writer did with the suggestions for one passage.
 *
 * @typedef {object} Choice
 * @property {"accepted" | "edited" | "dismissed" | "passed"} outcome They pass by asking again, by keeping their own
 *   words, or by typing over the blank.
 * @property {"unmodified" | "steered" | null} column Where the suggestion stood. Null where none was singled out.
 * @property {number | null} rank Its place in that column, from 0.
 * @property {string[]} fills The words that were accepted or dismissed, one for each span. Empty for a pass.
 * @property {{column: string, rank: number, fills: string[]}[]} shown Everything that was on offer.
 * @property {string} draft The text before the choice.
 * @property {{start: number, end: number}[]} spans In code points.
 * @property {string[]} attributes What the steered column was steered towards.
 * @property {Record<string, any>} settings Those of the request that made the suggestions, with its `model`.
 * @property {Record<string, any>} versions
 */

/** @param {(choice: Choice) => void} listener */
export const onChoice = (listener) => on("choice", listener);
