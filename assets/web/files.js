// Opening a file as a new draft, and saving the draft as a file.

import { current, switchTo, title } from "./autosave.js";
import { $, download } from "./dom.js";
import { draft } from "./draft.js";
import { attempt, hush, tell } from "./messages.js";
import { call, post, site } from "./server.js";
import { savedSettings } from "./settings.js";
import { focusDraft } from "./sheet.js";
import { shelf } from "./shelf.js";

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
  const state = { named: true, file: format, settings: { ...savedSettings(), note: "" } };
  await switchTo(() => shelf.create({ name, text, state, original }));
  focusDraft();
  tell(`Opened ${file.name} as a new draft.`);
}

async function save(format) {
  const original = current.file === format ? await shelf.original(current.id) : null;
  const response = await post("files/save", { text: draft.text, format, original });
  download(`${title()}.${format}`, await response.blob());
  $("save").close();
}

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
    current.file === "docx"
      ? "This draft came from a Word file. Saved as one, it keeps that file's formatting."
      : "The draft is saved as you write. This downloads a copy.";
  $("save").showModal();
  $("save")
    .querySelector(`[data-format="${current.file ?? "txt"}"]`)
    .focus();
});
for (const button of $("save").querySelectorAll("[data-format]")) {
  button.addEventListener(
    "click",
    attempt(() => save(button.dataset.format)),
  );
}
