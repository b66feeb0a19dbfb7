// The one message that the page shows at a time.

import { $, element } from "./dom.js";

const box = $("message");
let timer;
/** The paragraph of the last failure that `attempt` reported. */
let failure = null;

function show(text, role, button) {
  clearTimeout(timer);
  // An open dialog covers the rest of the page.
  (document.querySelector("#inkfill dialog[open]") ?? $("inkfill")).append(box);
  box.className = role === "alert" ? "error" : "";
  const paragraph = element("p", { role }, text);
  box.replaceChildren(
    paragraph,
    button ? element("button", { class: "outline", onclick: () => (hush(), button.action()) }, button.label) : "",
    element("button", { "aria-label": "Close message", onclick: hush }, "✕"),
  );
  box.hidden = false;
  return paragraph;
}

export function hush() {
  box.hidden = true;
  box.replaceChildren();
}

const withdraw = (paragraph) => box.contains(paragraph) && hush();

/** Shows news that fades. It does not push a warning away. */
export function tell(text) {
  withdraw(failure);
  if (!box.hidden && box.className === "error" && box.checkVisibility()) return;
  show(text, "status");
  timer = setTimeout(hush, 6000);
}

/** Shows a warning, and returns a function to call when its cause has gone. `button` is `{label, action}`. */
export function warn(text, button) {
  const paragraph = show(text, "alert", button);
  return () => withdraw(paragraph);
}

/** Wraps a listener so that its failure becomes a message, which goes when a later attempt succeeds. */
export const attempt =
  (action) =>
  async (...values) => {
    const earlier = failure;
    try {
      await action(...values);
      withdraw(earlier);
    } catch (error) {
      if (error.name !== "AbortError") failure = show(error.message, "alert");
    }
  };
