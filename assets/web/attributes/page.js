// What the page's parts share: who is looking, the one long job that runs at a time, and small pieces of drawing.

import { $, element } from "../dom.js";
import { hush, tell } from "../messages.js";
import { stream } from "../wire.js";

/** main.js adds `refresh()`, which draws the page again, and `open(name)`. */
export const page = { owner: false };

let controller = null;

export const exactPercent = (share) => `${(share * 100).toFixed(1)}%`;
export const bar = (share) =>
  element("span", { class: "meter", style: `--share: ${share * 100}%`, "aria-hidden": "true" });

/** The first cell of each row names it. A cell is a string, a node, or a finished `td`. */
export function table(columns, rows) {
  const cell = (content) => (content.tagName === "TD" ? content : element("td", {}, content));
  return element(
    "table",
    {},
    element(
      "thead",
      {},
      element(
        "tr",
        {},
        columns.map((text) => (text ? element("th", { scope: "col" }, text) : element("td"))),
      ),
    ),
    element(
      "tbody",
      {},
      rows.map(([name, ...cells]) => element("tr", {}, element("th", { scope: "row" }, name), cells.map(cell))),
    ),
  );
}

const drawn = new WeakMap();

/** Whether `place` shows something other than `data`. Drawing the same again would swallow a click in progress. */
export function differs(place, data) {
  const [before, now] = [drawn.get(place), JSON.stringify(data)];
  drawn.set(place, now);
  return before !== now;
}

function show(label, status = "", progress = null) {
  const [done, total] = progress ?? [];
  if (total) Object.assign($("progress"), { max: total, value: done });
  else $("progress").removeAttribute("value");
  $("activity").textContent = `${label} ${status}`;
}

/** Calls a slow route and returns its result, showing progress and a Stop button. Stopping throws an AbortError. */
export async function runJob(label, route, body) {
  if (controller) throw new Error("Other work is running. Wait for it, or stop it.");
  controller = new AbortController();
  const starter = /** @type {HTMLElement} */ (document.activeElement);
  hush();
  show(label);
  $("job").hidden = false;
  try {
    let result;
    for await (const { item, status, progress } of stream(route, body, controller.signal)) {
      if (item) result = item;
      else show(label, status, progress);
    }
    return result;
  } finally {
    if ($("job").contains(document.activeElement)) starter.focus();
    controller = null;
    $("job").hidden = true;
  }
}

$("stop").addEventListener("click", () => {
  controller?.abort();
  tell("Stopped.");
});
addEventListener("beforeunload", (event) => controller && event.preventDefault());
