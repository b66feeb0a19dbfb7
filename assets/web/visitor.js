// On a public server, the dialog that shows what is held and deletes it. On any, warnings that work could be lost.

import { remove, saver } from "./autosave.js";
import { backupsPart } from "./backups.js";
import { answer, consent, TERMS } from "./consent.js";
import { $, deleteButton, download, element, plural } from "./dom.js";
import { attempt, tell } from "./editor.js";
import { quietly } from "./keeping/queue.js";
import { banner } from "./outage.js";
import { signInForm, signOut, warningNote } from "./owner.js";
import { records, withdrawAccepted } from "./record.js";
import { site } from "./server.js";
import { ask, ownerPass, post } from "./wire.js";

const WARNING_CHECKS = 60_000;

const place = { server: element("div"), browser: element("div"), owner: element("div") };
const keep = element("input", { id: "keep-edits", type: "checkbox", onchange: () => answer(keep.checked) });
const quiet = (text) => element("p", { class: "quiet" }, text);
const button = (label, action) => element("button", { class: "outline", onclick: attempt(action) }, label);

function holding(text, label, possible, action) {
  const erase = deleteButton(attempt(async () => (await action(), await draw(), keep.focus())));
  erase.disabled = !possible;
  return element(
    "div",
    { class: "row", role: "group", "aria-label": label },
    element("p", { class: "spacer" }, text),
    erase,
  );
}

const whatRemains = (days) =>
  (days ? `The server's automatic backups keep a copy for up to ${days} days of its running. ` : "") +
  "A backup or an export that the owner made by hand keeps a copy until they delete it. " +
  "Restoring a backup on this server never brings deleted edits back.";

async function forget() {
  answer(false);
  await records.queue.send(); // This empties the queue, after any record that is already on its way.
  await ask("edits/forget");
  withdrawAccepted();
  tell("Your edits are deleted from the server's database, and it will store no more.");
}

async function removeDrafts() {
  await saver.settle();
  for (const { key } of await saver.list()) await remove(key, true);
}

async function drawServer() {
  try {
    const [{ count }, { days }] = await Promise.all([ask("edits/count"), ask("edits/retention")]);
    const held = count ? `It holds ${plural(count, "edit")} of yours.` : "Its database holds no edit of yours.";
    place.server.replaceChildren(
      holding(held, "Edits on this server", true, forget),
      quiet(`Deleting is immediate and final. ${whatRemains(days)}`),
    );
  } catch (error) {
    place.server.replaceChildren(quiet(`What it holds cannot be shown or deleted just now. ${error.message}`));
  }
}

async function drawBrowser() {
  const drafts = await saver.list().catch(() => []);
  const binned = drafts.filter((draft) => draft.binned_at).length;
  const held = `It holds ${plural(drafts.length - binned, "draft")}${binned ? `, and ${binned} in the bin` : ""}.`;
  place.browser.replaceChildren(holding(held, "Drafts in this browser", drafts.length, removeDrafts));
}

async function drawOwner() {
  const { owner, possible, warning } = await ask("owner/status").catch(() => ({}));
  showWarning(warning);
  if (!possible) return place.owner.replaceChildren();
  const exporter = (format) =>
    button(`Export everyone's edits (${format.toUpperCase()})`, async () => {
      download(`inkfill-all-edits.${format}`, await (await post("owner/export", { format })).blob());
    });
  const redraw = async (news) => (await drawOwner(), place.owner.querySelector("summary")?.focus(), tell(news));
  const leave = button("Sign out", async () => (await signOut(), redraw("You are signed out.")));
  const parts = owner
    ? [element("div", { class: "row wrap" }, exporter("csv"), exporter("jsonl"), leave), backupsPart()]
    : [signInForm(() => redraw("You are signed in as the owner."))];
  const summary = element("summary", {}, owner ? "Signed in as the owner" : "For the owner");
  place.owner.replaceChildren(element("details", { class: "part", open: owner && "" }, summary, parts));
}

/** Each part is drawn when its answer comes, so that a server which is away holds nothing else up. */
function draw() {
  keep.checked = Boolean(consent());
  drawOwner();
  drawServer();
  return drawBrowser();
}

function addDialog() {
  const token =
    "The server knows you only by a random token in this browser, so delete your edits before you clear the browser's data.";
  const dialog = element(
    "dialog",
    { id: "your-data", "aria-labelledby": "your-data-title" },
    element(
      "form",
      { method: "dialog", class: "row" },
      element("h2", { id: "your-data-title" }, "Your data"),
      element("button", { "aria-label": "Close" }, "✕"),
    ),
    element("h3", {}, "On this server"),
    element("label", { class: "check" }, keep, "Keep a history of the edits that I accept"),
    quiet(`${TERMS} ${token}`),
    place.server,
    element("h3", {}, "In this browser"),
    place.browser,
    place.owner,
  );
  const show = async () => {
    place.server.replaceChildren(quiet("Asking the server…"));
    saver.capture();
    await draw();
    dialog.showModal();
  };
  $("inkfill").append(dialog);
  $("show-history").after(element("button", { onclick: attempt(show) }, "Your data"));
}

/** Shows the server's warning to its owner. Damage can come at any time, so an open page keeps asking. */
function showWarning(warning = "") {
  if ($("warning")?.dataset.warning === warning) return;
  $("warning")?.remove();
  if (warning) banner({ id: "warning", "data-warning": warning }, warningNote(warning));
}

/** Safari, and every browser on an iPhone, empties the storage of another site's frame when it quits. */
function warnOfTemporaryFrame() {
  const inForeignFrame = quietly(() => window.top.origin) !== window.origin;
  if (!inForeignFrame || !navigator.vendor.startsWith("Apple")) return;
  const link = element("a", { href: location.origin + location.pathname, target: "_blank" }, location.host);
  const words = "Inside this page, your browser forgets your drafts when you quit it. To keep them, write at ";
  banner({}, element("p", { role: "note" }, words, link, ". Move a draft there with Save as and Open."));
}

if (site.public) addDialog();
showWarning(site.warning);
warnOfTemporaryFrame();
setInterval(() => {
  if (document.hidden || (site.public && !ownerPass())) return;
  ask("owner/status").then(
    ({ warning }) => showWarning(warning),
    () => {},
  );
}, WARNING_CHECKS);
