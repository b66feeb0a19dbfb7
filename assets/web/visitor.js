// On a public server: asking before an edit is stored, and the dialog that shows what is held and deletes it.

import { removeAll } from "./autosave.js";
import { $, deleteButton, download, element, plural } from "./dom.js";
import { attempt, tell } from "./messages.js";
import { requireOwner, warningNote } from "./owner.js";
import { site } from "./server.js";
import "./settings.js";
import { focusDraft } from "./sheet.js";
import { shelf } from "./shelf.js";
import { call, kept, PASS, post } from "./wire.js";

const CONSENT = "inkfill.consent";
const TERMS =
  "Each edit holds your whole draft, what was suggested and what you chose. Other visitors cannot see it. " +
  "The owner can read it, and use it for research and to improve the steering.";

const waiting = [];

function banner(attributes, ...children) {
  const node = element("div", { class: "banner", ...attributes }, children);
  $("inkfill").querySelector(".bar").after(node);
  return node;
}

function answer(agreed) {
  kept(CONSENT, agreed ? "yes" : "no");
  $("consent")?.remove();
  for (const resolve of waiting.splice(0)) resolve(agreed);
}

/** Whether the server may store this writer's edits. The first time, a visitor is asked, and can write on meanwhile. */
export async function consented() {
  if (!site.public || kept(CONSENT)) return !site.public || kept(CONSENT) === "yes";
  const button = (label, agreed) =>
    element("button", { class: "outline", onclick: () => (answer(agreed), focusDraft()) }, label);
  if (!$("consent")) {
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
  return new Promise((resolve) => waiting.push(resolve));
}

function holding(text, label, count, action) {
  const button = deleteButton(attempt(async () => (await action(), await draw(), $("keep-edits").focus())));
  button.disabled = !count;
  return element(
    "div",
    { class: "row", role: "group", "aria-label": label },
    element("p", { class: "spacer" }, text),
    button,
  );
}

async function forget() {
  answer(false);
  await call("edits/forget");
  tell("The server holds nothing of yours now, and will store nothing more.");
}

async function ownerPart() {
  const place = element("div", { class: "owner" });
  const { owner, possible, backups } = await call("owner/status");
  if (!possible) return [];
  await requireOwner(place);
  const button = (label, action) => element("button", { class: "outline", onclick: attempt(action) }, label);
  const exporter = (format) =>
    button(`Export everyone's edits (${format.toUpperCase()})`, async () => {
      download(`inkfill-all-edits.${format}`, await (await post("owner/export", { format })).blob());
    });
  if (owner) {
    place.append(
      element(
        "div",
        { class: "row wrap" },
        exporter("csv"),
        exporter("jsonl"),
        backups && button("Back up now", async () => tell(`Backed up as ${(await call("owner/backup")).name}.`)),
        button("Sign out", () => (sessionStorage.removeItem(PASS), location.reload())),
      ),
    );
  }
  return [element("details", { open: owner && "" }, element("summary", { class: "quiet" }, "For the owner"), place)];
}

async function draw() {
  const [{ count }, drafts, owner] = await Promise.all([
    call("edits/count"),
    shelf.list().catch(() => []),
    ownerPart(),
  ]);
  const keep = element("input", { id: "keep-edits", type: "checkbox", onchange: () => answer(keep.checked) });
  keep.checked = kept(CONSENT) === "yes";
  $("holdings").replaceChildren(
    element("h3", {}, "On this server"),
    element("label", { class: "check" }, keep, "Keep a history of the edits that I accept"),
    element(
      "p",
      { class: "quiet" },
      `${TERMS} The server knows you only by a random token in this browser, so ` +
        "delete your edits before you clear the browser's data.",
    ),
    holding(
      count ? `It holds ${plural(count, "edit")} of yours.` : "It holds no edit of yours.",
      "Edits on this server",
      true,
      forget,
    ),
    element("h3", {}, "In this browser"),
    holding(`It holds ${plural(drafts.length, "draft")}.`, "Drafts in this browser", drafts.length, removeAll),
    ...owner,
  );
}

function addDialog() {
  const dialog = element(
    "dialog",
    { id: "your-data", "aria-labelledby": "your-data-title" },
    element(
      "form",
      { method: "dialog", class: "row" },
      element("h2", { id: "your-data-title" }, "Your data"),
      element("button", { "aria-label": "Close" }, "✕"),
    ),
    element("div", { id: "holdings" }),
  );
  $("inkfill").append(dialog);
  $("show-history").after(
    element("button", { onclick: attempt(async () => (await draw(), dialog.showModal())) }, "Your data"),
  );
}

if (site.public) addDialog();
if (site.warning) banner({}, warningNote(site.warning));
