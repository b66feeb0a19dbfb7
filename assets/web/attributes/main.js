// Starts the Attributes page. The address's hash names what is shown: an attribute, "/choices", or "/WAY" to make one.

import { $, element, plural, redraw } from "../dom.js";
import { attempt, tell } from "../messages.js";
import { requireOwner } from "../owner.js";
import { call } from "../wire.js";
import { showAttribute } from "./attribute.js";
import { showChoices } from "./choices.js";
import { forms } from "./making.js";
import { differs, page } from "./page.js";

const asked = () => new URLSearchParams(`name=${location.hash.slice(1)}`).get("name");
let turn = 0;

function drawList(attributes, current, due) {
  if (!differs($("attributes"), [attributes, current, due])) return;
  redraw(
    $("attributes"),
    attributes.map(({ name, labels }, index) =>
      element(
        "a",
        { href: `#${encodeURIComponent(name)}`, "data-key": index, "aria-current": name === current && "page" },
        element("span", {}, name),
        " ",
        element("span", { class: "quiet" }, due.has(name) ? "can retrain" : plural(labels.length, "label")),
      ),
    ),
  );
  for (const link of [...$("ways").children, ...$("reports").children])
    link.ariaCurrent = link.hash === `#${current}` ? "page" : null;
}

page.refresh = async () => {
  const mine = ++turn;
  const [attributes, counts] = await Promise.all([call("attributes/list"), page.owner ? call("attributes/due") : {}]);
  if (mine !== turn) return;
  const form = page.owner && forms.get(asked());
  const report = page.owner && asked() === "/choices";
  const due = new Map(Object.entries(counts));
  const name = form || report ? null : (attributes.find((each) => each.name === asked()) ?? attributes[0]).name;
  if (name && asked() && name !== asked() && !asked().startsWith("/")) {
    tell(`There is no attribute called ${asked().slice(0, 40)}. It may have been deleted.`);
    history.replaceState(null, "", `#${encodeURIComponent(name)}`);
  }
  drawList(attributes, name ?? asked(), due);
  for (const each of forms.values()) each.hidden = each !== form;
  await Promise.all([showAttribute(name, due.get(name)), showChoices(report)]);
};

page.open = async (name) => {
  const hash = `#${encodeURIComponent(name).replace("%2F", "/")}`;
  if (hash !== location.hash) history.pushState(null, "", hash);
  await arrive();
};

async function arrive() {
  await page.refresh();
  const heading = /** @type {HTMLElement} */ (document.querySelector("main > :not([hidden]) h1:not([hidden] *)"));
  heading?.focus();
}

addEventListener("hashchange", attempt(arrive));
await attempt(async () => {
  page.owner = await requireOwner($("sign-in"));
  for (const part of document.querySelectorAll("[data-owner]")) part.toggleAttribute("hidden", !page.owner);
  // Edits arrive from the editor's tab, and versions from the command line.
  addEventListener("focus", () => page.refresh().catch(() => {}));
  await page.refresh();
})();
