// Connects the page to keeping/records.js, and says whether the last accepted edit has reached the history.

import { CHOICE_ROUTE, offerRetraining, withoutText } from "./attributes/counting.js";
import { askConsent, consent, onAnswer } from "./consent.js";
import { $, debounce } from "./dom.js";
import { subscribe, warn } from "./editor.js";
import { Records } from "./keeping/records.js";
import { RETRY, showTrouble, storage } from "./outage.js";
import { ask } from "./wire.js";

/** The key of the last accept, until the draft changes again. */
let last = null;

const reactions = {
  ask: askConsent,
  stored({ job }) {
    if (job.id === last) $("accepted").textContent = "✓ Saved in the history";
    if (job.route === CHOICE_ROUTE) offerRetraining();
  },
  refused({ job, error }) {
    if (job.route === "accept")
      warn(`The words are in your draft, but the edit is not in the history. ${error.message}`);
  },
  round() {
    const { failure, full } = records.queue;
    showTrouble("records", failure && { error: failure, full });
    if (failure) retrySoon();
  },
};

export const records = new Records({ storage, ask, consent, report: (event) => reactions[event.kind](event) });

const retrySoon = debounce(() => records.queue.send(), RETRY);

export function recordAccept(accepted, from) {
  last = records.add("accept", accepted, from);
}

export const recordChoice = (choice, from) => records.add(CHOICE_ROUTE, withoutText(choice), from);

/** Takes away "Saved in the history", which is no longer about the text, or no longer true. */
export function withdrawAccepted() {
  last = null;
  $("accepted").replaceChildren();
}

subscribe(withdrawAccepted);
onAnswer(() => records.queue.send());
