// The rater's way through a study once they have a place: practice, the texts one at a time, and the completion code.

import { $, element } from "../dom.js";
import { ignoreDoubleClicks } from "../studies/clicks.js";
import { arrive, followOwnLink } from "./arrival.js";
import { settle, unsent } from "./identity.js";
import { itemForm } from "./item.js";
import { actions, ask, attempt, button, card, onward, prose, show, toProlific } from "./screen.js";

let about, token;

/** `joining` is true if the rater has just consented, and false if they are coming back. */
async function enter(state, joining = false) {
  token = state.token;
  $("own-link").value = settle(state.rater, token);
  if ("code" in state) showEnding(state, joining && state.screened_out);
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
const finish = async () => showEnding(await ask("finish", { token }), true);

function showState(state) {
  if ("code" in state) showEnding(state);
  else if (state.item) showItem(state);
  else if (state.answered < state.total) showClosed(state);
  else showEnd(state);
}

function showItem(state) {
  const { position, revision } = state.item;
  const back = position > 1 ? () => visit(position - 1) : null;
  const shown = { ...state.item, choices: unsent(token, state.item) ?? state.item.choices };
  const item = itemForm(shown, about.questions, [button("Back", back), onward("Next")]);
  item.form.addEventListener("change", () => unsent(token, state.item, item.chosen()));
  const submit = async () => {
    const next = await ask("answer", { token, position, revision, choices: item.choices() });
    unsent(token, state.item, null);
    showState(next);
  };
  show({ ...item, submit, back }, `${position} of ${state.total}`, state);
}

function showClosed(state) {
  const back = () => visit(state.answered);
  const checkAgain = async () => {
    const now = await ask("view", { token });
    if (!now.item && now.answered < now.total) throw new Error("The study is still closed.");
    showState(now);
  };
  const form = card(
    "The study has closed",
    prose(
      "Your answers are saved, and you can take your completion code now. If the study opens again, you can go on.",
    ),
    actions(button("Back", back), button("See if it has opened", checkAgain), onward("Finish")),
  );
  show({ form, back, submit: finish }, `${state.answered} of ${state.total} answered`, state);
}

function showEnd(state) {
  const back = () => visit(state.total);
  const form = card(
    "That was the last one",
    prose("Finish to get your completion code. After that, your answers cannot change."),
    actions(button("Back", back), onward("Finish")),
  );
  show({ form, back, submit: finish }, "All answered", state);
}

/** With `leave`, a participant from Prolific is sent back there. The code stays on the page in case that fails. */
function showEnding({ code, redirect, screened_out: screenedOut, answered, total }, leave = false) {
  const copy = button("Copy the code", async () => {
    await navigator.clipboard.writeText(code);
    copy.textContent = "Copied";
  });
  const outcome = screenedOut ? "This study is not a match for you, so it ends here." : "Your answers are saved.";
  const withoutCode = redirect === "" && prose("Please go back to Prolific, and message the researcher about payment.");
  const form = card(
    "Thank you",
    prose(code ? `${outcome} Your completion code is:` : outcome),
    code ? element("p", { id: "code" }, code) : withoutCode,
    total && prose(`The study is open again. You had answered ${answered} of ${total}, and you can go on if you wish.`),
    actions(code && navigator.clipboard && copy, redirect && toProlific(redirect), total && onward("Go on")),
  );
  show({ form, submit: total && (() => visit()) });
  if (leave && redirect) location.assign(redirect);
}

ignoreDoubleClicks();
$("own-link").addEventListener("focus", ({ target }) => target.select());
// A rater's own link differs from the study's only after the #, so pasting it in the address bar loads no new page.
addEventListener("hashchange", () => about && location.hash && attempt(() => followOwnLink(location.hash)));

attempt(async () => {
  about = await ask("about");
  document.title = $("title").textContent = about.title;
  $("instructions").textContent = about.instructions;
  await arrive(about, enter);
});
