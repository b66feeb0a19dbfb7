// What every screen of the rater's page shares: calls to the server, one action at a time, the keys, and cards.

import { $, element } from "../dom.js";
import { call } from "../wire.js";
import { study } from "./identity.js";

const PATIENCE = 45_000;
const OFFLINE = "The server did not answer, so that was not confirmed. Earlier answers are safe. Please try again.";

let screen = {};
let busy = false;

export async function ask(route, body = {}) {
  try {
    return await call(`rating/${route}`, { study, ...body }, AbortSignal.timeout(PATIENCE));
  } catch (error) {
    throw error.status === 400 ? error : new Error(OFFLINE);
  }
}

/** Runs one action at a time. A failure is shown as a message, and the screen stays as it was. */
export async function attempt(action) {
  if (busy) return;
  busy = true;
  $("fault").textContent = "";
  $("screen").ariaBusy = "true";
  try {
    await action();
  } catch (error) {
    $("fault").textContent = error.message;
    $("fault").scrollIntoView({ block: "nearest" });
  } finally {
    busy = false;
    $("screen").ariaBusy = "false";
  }
}

/**
 * Shows `next.form`. Enter then calls `next.submit`, Backspace `next.back`, and a digit `next.press`.
 * With `next.deliberate`, Enter submits only when the form's own button has the focus.
 */
export function show(next, count = "", progress = null) {
  screen = next;
  next.form.addEventListener("submit", (event) => {
    event.preventDefault();
    attempt(next.submit);
  });
  $("screen").replaceChildren(next.form);
  $("count").textContent = count;
  $("progress").hidden = !progress;
  if (progress) Object.assign($("progress"), { max: progress.total, value: progress.answered });
  $("help").hidden = !progress;
  scrollTo(0, 0);
  next.form.querySelector("[tabindex]").focus({ preventScroll: true });
}

export const card = (heading, ...parts) =>
  element("form", { class: "card" }, element("h2", { tabindex: "-1" }, heading), ...parts);
export const prose = (text) => element("p", { class: "prose" }, text);
export const actions = (...buttons) => element("div", { class: "actions" }, buttons);
export const onward = (label) => element("button", { class: "primary onward" }, label);
export const button = (label, action) =>
  element("button", { type: "button", disabled: !action, onclick: () => attempt(action) }, label);
export const toProlific = (href) => element("a", { class: "primary onward", href }, "Return to Prolific");

document.addEventListener("keydown", (event) => {
  const target = /** @type {Element} */ (event.target);
  if (event.ctrlKey || event.metaKey || event.altKey || target.matches("input:not([type=radio])")) return;
  // On some layouts the row of digits types other signs unless Shift is held.
  const digit = /^\d$/.test(event.key) ? event.key : /^Digit(\d)$/.exec(event.code)?.[1];
  const submits = screen.submit && !screen.deliberate && !target.matches("[type=button], summary, a");
  let action;
  if (digit && screen.press) action = () => screen.press(digit);
  else if (event.key === "Backspace" && screen.back) action = () => attempt(screen.back);
  else if (event.key === "Enter" && submits) action = () => attempt(screen.submit);
  if (!action) return;
  event.preventDefault();
  if (!event.repeat && !busy) action();
});
