// From opening the link to having a place in the study: recognising a rater who returns, consent, and screening.

import { element } from "../dom.js";
import { heldTokens, linkedId, prolific, tokenFor, tokenIn } from "./identity.js";
import { questionSet } from "./item.js";
import { actions, ask, button, card, onward, prose, show, toProlific } from "./screen.js";

const UNKNOWN_LINK = "That link does not belong to a rater of this study. Check that you have all of it.";

let about, enter;
let screened = []; // The answers to the screening questions, which outlast a step back.

/** Finds out who is here. `onEntry` is called with the rater's token and progress once they have a place. */
export async function arrive(study, onEntry) {
  [about, enter] = [study, onEntry];
  if (location.hash) {
    showWayIn();
    return followOwnLink(location.hash);
  }
  const { raters } = await ask("recognise", { held: heldTokens(linkedId), rater: linkedId, prolific });
  if (!raters.length) showWayIn();
  else if (linkedId) await enter(raters[0]);
  else showWelcome(raters);
}

export async function followOwnLink(link) {
  const held = [tokenIn(link)].filter(Boolean);
  const [rater] = (await ask("recognise", { held })).raters;
  if (!rater) throw new Error(UNKNOWN_LINK);
  await enter(rater);
}

/** A browser may be shared, so a rater who comes by the study's own link is asked whether they are the one who began. */
function showWelcome([latest, ...earlier]) {
  const done = latest.total ? `answered ${latest.answered} of ${latest.total}` : "finished";
  const form = card(
    "Welcome back",
    prose(`In this browser, ${latest.rater} has ${done}. Please take part only once.`),
    actions(
      button("I am someone else", () => showWayIn()),
      ...earlier.map((each) => button(`Go on as ${each.rater}`, () => enter(each))),
      onward(`Go on as ${latest.rater}`),
    ),
  );
  show({ form, submit: () => enter(latest) });
}

const showWayIn = () => (about.refusal ? showRefusal(about.refusal) : showConsent());

/** Prolific frees a participant's place when they return their submission, which does not count against them. */
const returning = () =>
  prolific
    ? [
        prose("Please return your submission: choose “Cancel participation” on Prolific. This is not a rejection."),
        about.return_url && actions(toProlific(about.return_url)),
      ]
    : [];

function showRefusal(reason) {
  const link = element("input", { required: "" });
  const field = element("label", {}, "If you have already begun, paste your own link to go on", link);
  const form = card("Sorry", prose(reason), returning(), !prolific && [field, actions(onward("Go on"))]);
  show({ form, submit: () => followOwnLink(link.value), deliberate: true });
}

function showConsent(typed = linkedId) {
  const agree = onward("I agree");
  const onkeydown = (event) => event.key === "Enter" && (event.preventDefault(), agree.focus());
  const id = element("input", { value: typed, required: "", maxlength: 500, readonly: Boolean(prolific), onkeydown });
  const back = () => showConsent(id.value);
  const submit = () => {
    if (/^https?:\/\/.*\?study=/.test(id.value.trim())) return followOwnLink(id.value);
    return about.screening.length ? showScreening(id.value, back) : join(id.value);
  };
  const decline = () => {
    const stored = prose("Nothing has been stored. You can close this page.");
    show({ form: card("Thank you", stored, returning(), actions(button("Back", back))), back });
  };
  const form = card(
    "Before you begin",
    about.simulated && prose("This is a simulated study. Answers given here are not used as results."),
    prose(about.consent),
    element("label", {}, prolific ? "Your Prolific id" : "Your rater id", id),
    !prolific && element("p", { class: "quiet" }, "If you began on another device, paste your own link here instead."),
    actions(button("I do not agree", decline), agree),
  );
  show({ form, submit, deliberate: true });
}

function showScreening(id, back) {
  const sets = about.screening.map(({ prompt, options }, index) =>
    questionSet({ prompt, options: options.map((label) => [label, ""]) }, index, screened[index]),
  );
  const form = card("First, about you", sets, actions(button("Back", back), onward("Go on")));
  form.addEventListener("change", () => (screened = sets.map((set) => Number(set.querySelector(":checked")?.value))));
  const submit = () => {
    if (screened.filter(Boolean).length < sets.length) throw new Error("Please answer every question.");
    return join(id, screened);
  };
  show({ form, submit, back }, "These answers cannot be changed later");
}

async function join(rater, choices = []) {
  const token = tokenFor(rater);
  try {
    await enter(await ask("join", { rater, token, held: heldTokens(), consent: true, prolific, choices }), true);
  } catch (error) {
    if (error.code !== "no-place") throw error;
    showRefusal(error.message); // The last place was taken while they were reading.
  }
}
