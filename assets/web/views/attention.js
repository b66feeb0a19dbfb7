// Where the writer's attention is. Suggestions hold still there, and the one that it rests on is previewed in the draft.

import { preview } from "../state/choosing.js";
import { act } from "../store.js";

/** Where the mouse is, if it has moved since the last key was pressed. */
let pointer = null;
let byKeys = false;
const listeners = [];

const pointedAt = () => pointer && document.elementFromPoint(pointer.x, pointer.y);
export const pointsAt = (container) => container.contains(pointedAt());

/** A button that was clicked keeps the focus, but the writer is not about to press it again with a key. */
export function attends(container) {
  const focused = document.activeElement;
  return pointsAt(container) || (container.contains(focused) && (byKeys || focused.matches("textarea")));
}

/** Makes the listener `onlook` for an element that stands for these picks. */
export const previewing = (picks) => (event) => {
  event.stopPropagation();
  act(preview, picks);
};

/** Previews what the attention is on now. A view calls this when it has changed what lies there. */
export function look() {
  const target = pointedAt() ?? (byKeys ? document.activeElement : null) ?? document;
  target.dispatchEvent(new Event("look", { bubbles: true }));
}

export const onAttention = (listener) => listeners.push(listener);

function shifted() {
  listeners.forEach((listener) => listener());
  look();
}

function on(type, listener) {
  document.addEventListener(type, listener, true);
}

document.addEventListener("look", previewing(null));
on("pointermove", ({ pointerType, clientX: x, clientY: y }) => {
  if (pointerType === "touch") return;
  pointer = { x, y };
  shifted();
});
on("pointerdown", () => (byKeys = false));
on("keydown", () => {
  const wasPointing = pointer;
  [pointer, byKeys] = [null, true];
  if (wasPointing) look();
});
// While the focus is passing from one element to the next, it is on neither.
on("focusin", () => queueMicrotask(shifted));
document.documentElement.addEventListener("pointerleave", () => ((pointer = null), shifted()));
