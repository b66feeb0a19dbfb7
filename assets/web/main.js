// Starts the editor. Each module wires up its own part of editor.html.

import { resume } from "./autosave.js";
import { $ } from "./dom.js";
import "./drafts.js";
import "./files.js";
import "./history.js";
import { attempt } from "./messages.js";
import "./views/commands.js";
import "./views/controls.js";
import "./views/examples.js";
import "./views/pace.js";
import "./views/shade.js";
import { focusDraft } from "./views/sheet.js";
import "./visitor.js";
import { catchUp } from "./work/careful.js";
import { watchLoading } from "./work/jobs.js";

watchLoading();
catchUp();
await attempt(resume)();
for (const id of ["draft", "fill", "rewrite", "insert", "continue"]) $(id).disabled = false;
if (matchMedia("(hover: hover)").matches) focusDraft();
