// What the rest of the page may use of the editor. Saving, files and the history import this, and nothing behind it.

import { contentsOf, openDraft, resumeSession, sessionOf } from "./state/saving.js";
import { wording } from "./state/settings.js";
import { asEdits, earlierText } from "./state/tracking.js";
import { act, state, watch } from "./store.js";
import { toServer } from "./text.js";

export { attempt, hush, tell, warn } from "./messages.js";
export { focusDraft } from "./views/sheet.js";

const SESSION = `inkfill.session.${state.site.scope}`;

export const labelOf = (aim) => wording(state.site, [aim]);

/** The open draft as plain JSON. `open` takes the same shape, and ignores any other field of `state`. */
export const contents = () => contentsOf(state.doc);

/** Storage may be full or switched off. Then undo ends at a reload, and the draft itself is not affected. */
function withSession(action) {
  try {
    return action(sessionStorage);
  } catch {
    return null;
  }
}

function keepSession() {
  if (!state.opened) return;
  withSession((storage) => {
    storage.removeItem(SESSION);
    storage.setItem(SESSION, JSON.stringify(sessionOf(state)));
  });
}

/**
 * Puts another draft in the editor. Settings that it does not name stay as they are, but its notebook starts empty.
 * With `state.changes` set to `[]`, the editor tracks every change to this text from now on.
 */
export function open(draft) {
  const session = state.opened ? null : withSession((storage) => JSON.parse(storage.getItem(SESSION)));
  withSession((storage) => storage.removeItem(SESSION));
  act((before) => resumeSession(openDraft(before, draft), session));
}

addEventListener("pagehide", keepSession);
document.addEventListener("visibilitychange", () => document.hidden && keepSession());

/** Like `watch`, but only for changes. */
function onChange(select, listener) {
  let begun = false;
  watch(select, (now) => begun && listener(now));
  begun = true;
}

/** Calls `listener` after each change to `contents()`. That includes every keystroke, so it must be quick. */
export const subscribe = (listener) =>
  onChange(
    ({ doc }) => [doc.text, doc.settings, JSON.stringify(contentsOf(doc).state.blanks)],
    () => listener(),
  );

/**
 * The changes made since tracking began, or null for a draft that is not tracked. They are in order and do not overlap,
 * and their offsets count code points of the text as it was then. `by` is "inkfill" for an accepted suggestion.
 *
 * @returns {{start: number, end: number, text: string, by: "writer" | "inkfill"}[] | null}
 */
export function changes() {
  const { changes, text } = state.doc;
  return changes && asEdits(changes).map(toServer(earlierText(changes, text)));
}

/** The listener runs once the page has been drawn, and after those of `subscribe`. */
const onEvent = (wanted, listener) =>
  onChange(
    ({ events }) => [events],
    ({ events }) => events.forEach(({ type, detail }) => type === wanted && queueMicrotask(() => listener(detail))),
  );

/** Calls `listener` with the body for the route `accept`, each time that fills have gone into the draft. */
export const onAccept = (listener) => onEvent("accept", listener);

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
export const onChoice = (listener) => onEvent("choice", listener);
