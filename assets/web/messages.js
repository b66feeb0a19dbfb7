// The one message that the page shows at a time.

import { $, element } from "./dom.js";

const box = $("message");
let timer;

function show(text, role, button) {
  clearTimeout(timer);
  // An open dialog covers the rest of the page.
  (document.querySelector("#inkfill dialog[open]") ?? $("inkfill")).append(box);
  box.className = role === "alert" ? "error" : "";
  box.replaceChildren(
    element("p", { role }, text),
    button ? element("button", { class: "outline", onclick: () => (hush(), button.action()) }, button.label) : "",
    element("button", { "aria-label": "Close message", onclick: hush }, "✕"),
  );
  box.hidden = false;
}

export function hush() {
  box.hidden = true;
  box.replaceChildren();
}

/** News that fades. It does not push a warning away. */
export function tell(text) {
  if (!box.hidden && box.className === "error" && box.checkVisibility()) return;
  show(text, "status");
  timer = setTimeout(hush, 6000);
}

/** Stays until it is closed. `button` is `{label, action}`. */
export function warn(text, button) {
  show(text, "alert", button);
}

/** `action` as a listener whose failure becomes a message. Being stopped is no failure. */
export const attempt =
  (action) =>
  async (...values) => {
    try {
      await action(...values);
    } catch (error) {
      if (error.name !== "AbortError") warn(error.message);
    }
  };
