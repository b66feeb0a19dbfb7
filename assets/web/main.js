// Starts the editor. Each module wires up its own part of editor.html.

import { resume } from "./autosave.js";
import "./commands.js";
import { $ } from "./dom.js";
import { emit } from "./draft.js";
import "./drafts.js";
import "./examples.js";
import "./files.js";
import "./history.js";
import { watchLoading } from "./jobs.js";
import { attempt } from "./messages.js";
import "./shade.js";
import { focusDraft } from "./sheet.js";
import "./visitor.js";

watchLoading();
await attempt(resume)();
emit("offers");
for (const id of ["draft", "fill", "rewrite"]) $(id).disabled = false;
if (matchMedia("(hover: hover)").matches) focusDraft();
