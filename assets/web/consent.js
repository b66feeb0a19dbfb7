// On a public server: asking a visitor before anything of theirs is stored.

import { $, element } from "./dom.js";
import { focusDraft } from "./editor.js";
import { banner } from "./outage.js";
import { site } from "./server.js";
import { kept } from "./wire.js";

const CONSENT = "inkfill.consent";

export const TERMS =
  "Each edit holds your whole draft, what was suggested and what you chose. Other visitors cannot see it. " +
  "The owner can read it, and use it for research and to improve the steering. " +
  "Inkfill also counts which suggestions you take or pass over, without their text.";

const listeners = [];

/** Whether the server may store this writer's records, or null if they have not said. Calling this does not ask. */
export const consent = () => !site.public || (kept(CONSENT) && kept(CONSENT) === "yes");

/** Calls `listener` when the visitor answers, in this tab or another. */
export const onAnswer = (listener) => listeners.push(listener);

function answered() {
  $("consent")?.remove();
  for (const listener of listeners) listener();
}

export function answer(agreed) {
  kept(CONSENT, agreed ? "yes" : "no");
  answered();
}

/** Shows the question. The visitor can write on meanwhile. */
export function askConsent() {
  if ($("consent")) return;
  const button = (label, agreed) =>
    element("button", { class: "outline", onclick: () => (answer(agreed), focusDraft()) }, label);
  banner(
    { id: "consent", role: "region", "aria-label": "Keeping a history" },
    element(
      "p",
      { role: "status" },
      element("strong", {}, "Keep a history of your edits on this server? "),
      `${TERMS} You can delete it all under Your data.`,
    ),
    element("div", { class: "row" }, button("Keep my edits", true), button("Store nothing", false)),
  );
}

addEventListener("storage", ({ key }) => key === CONSENT && answered());
