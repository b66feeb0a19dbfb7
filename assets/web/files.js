// Opening a file as a new draft, and saving the draft as a file.

import { fileFormat, original as originalFile, switchTo, title } from "./autosave.js";
import { $, download } from "./dom.js";
import { attempt, changes, contents, focusDraft, hush, tell, warn } from "./editor.js";
import { wholeSelection } from "./placeholders.js";
import { call, post, site } from "./server.js";
import { PATIENCE } from "./wire.js";

const base64 = (file) =>
  new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result).split(",")[1] ?? "");
    reader.onerror = () => reject(new Error(`${file.name} could not be read.`));
    reader.readAsDataURL(file);
  });

async function open(file) {
  if (file.size > site.limits.file)
    throw new Error(`${file.name} is over the limit of ${site.limits.file / 1e6} MB. Split it.`);
  hush();
  const original = await base64(file);
  const { text, format } = await call("files/open", { name: file.name, data: original });
  const name = [...file.name.replace(/\.\w+$/, "")].slice(0, 100).join("").trim() || "Untitled";
  const settings = { ...contents().state.settings, note: "" };
  // A Word file is saved from the exact changes, so the editor is asked to track them.
  const state = { named: true, file: format, settings, changes: format === "docx" ? [] : null };
  await switchTo(() => ({ name, text, state, original }));
  focusDraft();
  const hint =
    format === "docx" && text.includes("⟦") ? " What stands in ⟦ ⟧ is kept as it is, unless you delete it." : "";
  tell(`Opened ${file.name} as a new draft.${hint}`);
}

/** Plain text can be saved without the server, at the cost of the original's encoding and line ends. */
async function save(format) {
  try {
    await saveOnServer(format, format === "docx" ? undefined : AbortSignal.timeout(PATIENCE));
  } catch (error) {
    if (error.status !== 0 || format === "docx") throw error;
    download(`${title()}.${format}`, new Blob([contents().text], { type: "text/plain" }));
    $("save").close();
  }
}

async function saveOnServer(format, signal) {
  const original = fileFormat() === format ? await originalFile() : null;
  const tracked = Boolean(original) && format === "docx" && $("save-tracked").checked;
  const { text } = contents();
  const response = await post(
    "files/save",
    { text, format, original, changes: original && changes(), tracked },
    signal,
  );
  download(`${title()}.${format}`, await response.blob());
  $("save").close();
  const notes = JSON.parse(response.headers.get("Inkfill-Notes") ?? "[]");
  if (notes.length) warn(`The file was saved. ${notes.join(" ")}`);
}

function keepPlaceholdersWhole({ target: box, inputType, isComposing }) {
  if (box !== $("draft") || fileFormat() !== "docx" || isComposing || inputType.startsWith("history")) return;
  const [start, end] = wholeSelection(box.value, box.selectionStart, box.selectionEnd, inputType);
  if (start !== box.selectionStart || end !== box.selectionEnd) box.setSelectionRange(start, end);
}

// This runs before the editor's own listener, which notes the selection.
document.addEventListener("beforeinput", /** @type {any} */ (keepPlaceholdersWhole), { capture: true });
$("open").addEventListener("click", () => $("file").click());
$("file").addEventListener(
  "change",
  attempt(async ({ target }) => {
    const [file] = target.files;
    try {
      if (file) await open(file);
    } finally {
      target.value = "";
    }
  }),
);
$("scroller").addEventListener(
  "dragover",
  (event) => event.dataTransfer.types.includes("Files") && event.preventDefault(),
);
$("scroller").addEventListener(
  "drop",
  attempt((event) => {
    const [file] = event.dataTransfer.files;
    return file && (event.preventDefault(), open(file));
  }),
);
$("show-save").addEventListener("click", () => {
  $("save-hint").textContent =
    fileFormat() === "docx"
      ? "This draft came from a Word file. Saved as one, it keeps that file's formatting."
      : "The draft is saved as you write. This downloads a copy.";
  $("save-tracking").hidden = fileFormat() !== "docx";
  $("save").showModal();
  $("save")
    .querySelector(`[data-format="${fileFormat() ?? "txt"}"]`)
    .focus();
});
for (const button of $("save").querySelectorAll("[data-format]")) {
  button.addEventListener(
    "click",
    attempt(() => save(button.dataset.format)),
  );
}
