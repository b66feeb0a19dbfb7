// The rater's way through a study: consent, practice, the texts one at a time, and the completion code.

import { $, element } from "../dom.js";
import { call } from "../wire.js";
import { hasBegun, knownToken, linkedId, prolific, settle, study, tokenFor } from "./identity.js";
import { itemForm } from "./item.js";

const PATIENCE = 45_000;
const OFFLINE = "The server did not answer, so that was not confirmed. Earlier answers are safe. Please try again.";
const RETURN = prolific ? " Please return your submission on Prolific." : "";

let about, token;
let screen = {};
let busy = false;

async function ask(route, body = {}) {
  try {
    return await call(`rating/${route}`, { study, ...body }, AbortSignal.timeout(PATIENCE));
  } catch (error) {
    throw error.status === 400 ? error : new Error(OFFLINE);
  }
}

/** Runs one action at a time. A failure is shown as a message, and the screen stays as it was. */
async function attempt(action) {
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

/** Shows `next.form`. Enter then calls `next.submit`, Backspace `next.back`, and a digit `next.press`. */
function show(next, count = "", progress = null) {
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

const card = (heading, ...parts) =>
  element("form", { class: "card" }, element("h2", { tabindex: "-1" }, heading), ...parts);
const prose = (text) => element("p", { class: "prose" }, text);
const actions = (...buttons) => element("div", { class: "actions" }, buttons);
const onward = (label) => element("button", { class: "primary onward" }, label);
const button = (label, action) =>
  element("button", { type: "button", disabled: !action, onclick: () => attempt(action) }, label);

function showConsent() {
  if (about.refusal && !prolific && !hasBegun()) return show({ form: card("Sorry", prose(about.refusal)) });
  const agree = onward("I agree");
  const onkeydown = (event) => event.key === "Enter" && (event.preventDefault(), agree.focus());
  const id = element("input", {
    value: linkedId,
    required: "",
    maxlength: 200,
    readonly: Boolean(prolific),
    onkeydown,
  });
  const submit = async () => {
    const joined = await ask("join", { rater: id.value, token: tokenFor(id.value), consent: true, prolific });
    token = joined.token;
    await resume(joined);
  };
  const decline = () =>
    show({ form: card("Thank you", prose(`Nothing has been stored. You can close this page.${RETURN}`)) });
  const form = card(
    "Before you begin",
    about.simulated && prose("This is a simulated study. Answers given here are not used as results."),
    about.refusal && prose(about.refusal + RETURN),
    prose(about.consent),
    element("label", {}, prolific ? "Your Prolific id" : "Your rater id", id),
    actions(button("I do not agree", decline), agree),
  );
  show({ form, submit });
}

async function resume(state) {
  $("own-link").value = settle(state.rater, token);
  if (state.code) showState(state);
  else if (state.answered) await visit();
  else showInstructions(state);
}

function showInstructions({ total }) {
  const length = `There are up to ${total}, after one for practice. You can go back to change an answer until you finish.`;
  const form = card("Instructions", prose(about.instructions), prose(length), actions(onward("Try one for practice")));
  show({ form, submit: () => showPractice(total) });
}

function showPractice(total) {
  const next = onward("Check my answers");
  const back = () => showInstructions({ total });
  const practice = itemForm(about.practice, about.questions, [button("Back", back), next]);
  let checked = false;
  const submit = () => {
    if (checked) return visit();
    practice.choices();
    practice.showRemarks();
    checked = true;
    next.textContent = "Start rating";
  };
  show({ ...practice, submit, back }, "Practice: this one does not count");
}

const visit = async (position) => showState(await ask("view", { token, position }));

function showState(state) {
  if (state.code) showCode(state.code);
  else if (state.item) showItem(state);
  else showEnd(state);
}

function showItem(state) {
  const { position, revision } = state.item;
  const back = position > 1 ? () => visit(position - 1) : null;
  const item = itemForm(state.item, about.questions, [button("Back", back), onward("Next")]);
  const submit = async () => showState(await ask("answer", { token, position, revision, choices: item.choices() }));
  show({ ...item, submit, back }, `${position} of ${state.total}`, state);
}

function showEnd(state) {
  const back = () => visit(state.total);
  const form = card(
    "That was the last one",
    prose("Finish to get your completion code. After that, your answers cannot change."),
    actions(button("Back", back), onward("Finish")),
  );
  show({ form, back, submit: async () => showState(await ask("finish", { token })) }, "All answered", state);
}

function showCode(code) {
  const copy = button("Copy the code", async () => {
    await navigator.clipboard.writeText(code);
    copy.textContent = "Copied";
  });
  const form = card(
    "Thank you",
    prose(
      `Your answers are saved. ${prolific ? "Enter this completion code on Prolific:" : "Your completion code is:"}`,
    ),
    element("p", { id: "code" }, code),
    navigator.clipboard && actions(copy),
  );
  show({ form });
}

document.addEventListener("keydown", (event) => {
  const target = /** @type {Element} */ (event.target);
  if (event.ctrlKey || event.metaKey || event.altKey || target.matches("input:not([type=radio])")) return;
  // On some layouts the row of digits types other signs unless Shift is held.
  const digit = /^\d$/.test(event.key) ? event.key : /^Digit(\d)$/.exec(event.code)?.[1];
  const agreeing = !token; // Consent needs a deliberate press of its button.
  let action;
  if (digit && screen.press) action = () => screen.press(digit);
  else if (event.key === "Backspace" && screen.back) action = () => attempt(screen.back);
  else if (event.key === "Enter" && screen.submit && !agreeing && !target.matches("[type=button], summary")) {
    action = () => attempt(screen.submit);
  }
  if (!action) return;
  event.preventDefault();
  if (!event.repeat && !busy) action();
});

$("own-link").addEventListener("focus", ({ target }) => target.select());

attempt(async () => {
  about = await ask("about");
  document.title = $("title").textContent = about.title;
  $("instructions").textContent = about.instructions;
  const known = knownToken();
  const state =
    known &&
    (await ask("progress", { token: known }).catch((error) => {
      if (error.status !== 400) throw error;
    }));
  if (!state) return showConsent();
  token = known;
  await resume(state);
});
