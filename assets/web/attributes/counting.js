// In the editor: counts the writer's choices, without their text, and offers a retraining when enough of them are new.

import { $, element, plural } from "../dom.js";
import { focusDraft } from "../editor.js";
import { banner } from "../outage.js";
import { site } from "../server.js";
import { ask, kept } from "../wire.js";

export const CHOICE_ROUTE = "choices/add";
const ANSWERED = `inkfill.retraining.${site.scope}`;

/** @param {import("../editor.js").Choice} choice */
export function withoutText({ outcome, column, rank, shown, settings, versions }) {
  const count = (name) => shown.filter((each) => each.column === name).length;
  // A blank's own list of alternatives goes on below the suggestions that the columns show.
  const seen = (name) => (name === column && rank !== null ? Math.max(count(name), rank + 1) : count(name));
  const place = column && rank !== null ? { column, rank } : {};
  const made = { model: settings.model, versions: versions.discriminators ?? {} };
  return { choice: { outcome, ...place, unmodified: seen("unmodified"), steered: seen("steered"), ...made } };
}

/** On a public server only the owner can retrain, and the Attributes page tells them when. */
export async function offerRetraining() {
  if (site.public) return;
  const due = await ask("attributes/due").catch(() => null); // If this fails, the next choice asks again.
  if (!due || $("retraining")) return;
  // An offer that was answered returns once the choices have doubled, or have built up again after a retraining.
  const answered = new Map(JSON.parse(kept(ANSWERED) ?? "[]").filter(([name, count]) => due[name] >= count));
  const remember = () => kept(ANSWERED, JSON.stringify([...answered]));
  remember();
  const [name, count] = Object.entries(due).find(([name, count]) => count >= 2 * (answered.get(name) ?? 0)) ?? [];
  if (!name) return;
  const onclick = () => {
    answered.set(name, count);
    remember();
    $("retraining").remove();
    focusDraft();
  };
  banner(
    { id: "retraining", role: "region", "aria-label": "Retraining" },
    element("p", { role: "status" }, `The attribute ${name} can now learn from ${plural(count, "new choice")}.`),
    element(
      "div",
      { class: "row" },
      element("a", { href: `attributes#${encodeURIComponent(name)}`, onclick }, "Review and retrain"),
      element("button", { class: "outline", onclick }, "Not now"),
    ),
  );
}
