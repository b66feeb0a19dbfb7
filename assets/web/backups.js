// The owner's list of backups: making one, downloading one, and deleting one that was made by hand.

import { deleteButton, download, element, when } from "./dom.js";
import { attempt, tell } from "./editor.js";
import { ask, call, post } from "./wire.js";

/** A section that asks the server for the list whenever it is opened. */
export function backupsPart() {
  const about = element("p", { class: "quiet" });
  const rows = element("ul", { class: "list", "aria-label": "Backups" });
  const make = element("button", { class: "outline", onclick: attempt(backUp) }, "Back up now");

  function row({ name, made_at: time, by_hand: byHand }) {
    const fetchFile = async () => download(name, await (await post("owner/download-backup", { name })).blob());
    const erase = async () => (await ask("owner/delete-backup", { name }), await draw(), make.focus());
    return element(
      "li",
      {},
      element("span", { class: "spacer" }, when(time), byHand && element("span", { class: "quiet" }, " · by hand")),
      element("button", { onclick: attempt(fetchFile) }, "Download"),
      byHand && deleteButton(attempt(erase)),
    );
  }

  async function draw() {
    const { files, folder, days } = await ask("owner/backups");
    const automatic = days
      ? `Automatic backups are thinned out, and go within ${days} days.`
      : "There are no automatic backups, since INKFILL_BACKUPS is not set.";
    about.textContent = `${automatic} One made by hand stays in ${folder} until you delete it.`;
    rows.replaceChildren(...files.map(row));
  }

  async function backUp(event) {
    if (event.detail > 1) return;
    await call("owner/backup");
    await draw();
    tell("The backup is made and checked.");
  }

  const ontoggle = attempt(({ target }) => target.open && draw());
  return element("details", { class: "part", ontoggle }, element("summary", {}, "Backups"), about, make, rows);
}
