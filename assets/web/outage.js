// The banner that stays for as long as some work cannot be stored. A message would be replaced by the next one.

import { $, download, element } from "./dom.js";
import { contents } from "./editor.js";
import { isFinal, queueStorage } from "./keeping/queue.js";
import { site } from "./server.js";

export const RETRY = 3000;
export const storage = queueStorage(site.scope);

const troubles = { drafts: null, records: null };

/** Puts a banner under the page's top bar. */
export function banner(attributes, ...children) {
  const node = element("div", { class: "banner", ...attributes }, children);
  $("inkfill").querySelector(".bar").after(node);
  return node;
}

function wording({ error, full }) {
  const what = troubles.drafts ? "Not saved." : "An accepted edit is not yet in the history.";
  const next = isFinal(error) ? "" : ", and Inkfill keeps trying";
  const copy = full
    ? "This browser has no room for a copy, so keep this tab open."
    : `A full copy waits in this browser${next}.`;
  const remedy = error.status === 0 && !site.public ? " If you stopped it, start it again." : "";
  return `${what} ${error.message}${remedy} ${copy}`;
}

/** `trouble` is `{error, full}`, with a function for the draft's `title` in the lane "drafts", or else null. */
export function showTrouble(lane, trouble) {
  troubles[lane] = trouble;
  const shown = troubles.drafts ?? troubles.records;
  if (!shown) return $("outage")?.remove();
  const onclick = () => download(`${troubles.drafts.title()}.txt`, new Blob([contents().text], { type: "text/plain" }));
  const node =
    $("outage") ??
    banner(
      { id: "outage" },
      element("p", { role: "note", "aria-live": "assertive" }),
      element("button", { class: "outline", onclick }, "Download the text"),
    );
  const [words, button] = node.children;
  if (words.textContent !== wording(shown)) words.textContent = wording(shown);
  button.hidden = !troubles.drafts;
}
