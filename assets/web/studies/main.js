// The owner's page. The address says what is shown: the list, #new, or #study=NAME.

import "../theme.js";
import { choosingColumns } from "../column-picker.js";
import { $, element, when } from "../dom.js";
import { requireOwner } from "../owner.js";
import { call } from "../wire.js";
import { ignoreDoubleClicks } from "./clicks.js";
import { prepareForm } from "./create.js";
import { addressOf, attempt, table, tell, upload } from "./parts.js";
import { showReport } from "./report.js";

let site;

function drawList() {
  const rows = site.studies.map((study) => [
    element("a", { href: addressOf(study.name) }, study.name),
    study.design,
    study.status,
    when(study.created_at),
    `${study.counted}`,
    study.wanted ? `${study.answered} of ${study.wanted}` : `${study.answered}`,
  ]);
  const columns = ["Name", "Design", "Status", "Created", "Raters", "Judgements"];
  $("studies").replaceChildren(rows.length ? table({ columns, rows, names: 4 }, "Studies") : "No studies yet.");
}

const showOnly = (shown) => ["home", "new", "report", "missing"].forEach((id) => ($(id).hidden = id !== shown));

async function follow() {
  const address = new URLSearchParams(location.hash.slice(1));
  showOnly(address.has("study") ? "report" : address.has("new") ? "new" : "home");
  if (address.has("study")) await showReport(address.get("study"), site, () => showOnly("missing"));
  else {
    site = await call("studies/list");
    prepareForm(site);
    drawList();
  }
  const shown = /** @type {HTMLElement} */ (document.querySelector("main:not([hidden])"));
  if (!shown.contains(document.activeElement)) shown.querySelector("h2")?.focus();
}

async function importRatings({ target }) {
  const { study, ratings, replace, simulated } = target.elements;
  const name = study.value;
  const file = await upload(ratings.files[0], site.file_bytes);
  const asked = { name, file, replace: replace.checked, simulated: simulated.checked };
  const { message } = await choosingColumns((choices) => call("studies/import", { ...asked, choices }));
  $("import").close();
  target.reset();
  history.pushState(null, "", addressOf(name));
  await follow();
  tell(message);
}

ignoreDoubleClicks();
$("message").lastElementChild.addEventListener("click", () => tell(""));
$("show-new").addEventListener("click", () => (location.hash = "new"));
$("show-import").addEventListener("click", () => {
  $("import-fault").textContent = "";
  $("import").showModal();
});
$("close-import").addEventListener("click", () => $("import").close());
$("import-form").addEventListener(
  "submit",
  attempt(importRatings, (message) => ($("import-fault").textContent = message)),
);

attempt(async () => {
  if (!(await requireOwner($("sign-in")))) return;
  site = await call("studies/list");
  prepareForm(site);
  addEventListener("hashchange", () => attempt(follow)());
  await follow();
})();
