// Stores each accepted edit in the history.

import { $ } from "./dom.js";
import { onAccept, subscribe, warn } from "./editor.js";
import { call } from "./server.js";
import { consented } from "./visitor.js";

async function record(accepted) {
  try {
    if (!(await consented())) return;
    await call("accept", { ...accepted, consent: true });
    $("accepted").textContent = "✓ Saved in the history";
  } catch (error) {
    warn(`The words are in your draft, but the edit is not in the history. ${error.message}`, {
      label: "Try again",
      action: () => record(accepted),
    });
  }
}

onAccept(record);
subscribe(() => $("accepted").replaceChildren());
