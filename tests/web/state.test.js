import assert from "node:assert/strict";
import { test } from "node:test";

import { failed } from "../../assets/web/state/activity.js";
import { asRead, carefulDescribed } from "../../assets/web/state/answers.js";
import { accept, dismiss, keepWords, toggleStretch } from "../../assets/web/state/choosing.js";
import { idsOf, inHand, ofOrigin } from "../../assets/web/state/doc.js";
import { bestOfAll, renumber, staleness } from "../../assets/web/state/offers.js";
import { interimTicket, sectionTicket } from "../../assets/web/state/requests.js";
import { contentsOf, openDraft, resumeSession, sessionOf } from "../../assets/web/state/saving.js";
import { chosenModel, requestSettings, workingModel } from "../../assets/web/state/settings.js";
import { undo } from "../../assets/web/state/undo.js";
import { wordEdits } from "../../assets/web/state/wording.js";
import {
  hold,
  insertBlank,
  markContinuation,
  select,
  setOptions,
  setSettings,
} from "../../assets/web/state/writing.js";
import { splice, wordsAt } from "../../assets/web/text.js";
import { Editing, findBlanks } from "./editing.js";
import { chooser } from "./random.js";

const ROOM = "The room was ___, and the staff were ___.";
const FAR = `It was ___. ${"The tide went out again. ".repeat(70)}It was ___.`;
const DAMP = "The room was damp and the meal was cold.";
const NEGATIVE = { attribute: ["sentiment:negative"] };

function filled(text = ROOM) {
  const editing = new Editing(text);
  editing.fill()();
  return editing;
}

function rewritten(text = DAMP, part = null) {
  const editing = new Editing(text);
  editing.rewrite(part)();
  return editing;
}

const spans = ({ doc }) => ofOrigin(doc, "rewrite").map((span) => wordsAt(doc.text, span));
const listed = (editing) => editing.alternatives().map((pick) => pick.fill);

test("undo takes back a lock, a dismissal, an option or a setting, and nothing else", () => {
  for (const change of [
    (editing) => editing.act(setOptions, inHand(editing.doc).id, { lock: "warm" }),
    (editing) => editing.act(setOptions, inHand(editing.doc).id, { keywords: ["oak"] }),
    (editing) => editing.act(dismiss, editing.alternatives()[0], {}),
    (editing) => editing.act(setSettings, NEGATIVE),
  ]) {
    const editing = new Editing("");
    editing.type(ROOM);
    editing.find()();
    editing.fill()();
    const before = [contentsOf(editing.doc), editing.cards()];
    change(editing);
    editing.fill()();
    editing.act(undo);
    assert.deepEqual([contentsOf(editing.doc), editing.cards()], before);
  }
});

test("a composition is one step however slowly it is typed", () => {
  const editing = new Editing("");
  for (const letter of "abc") editing.type(letter, { kind: "composition 1", pause: 9000 });
  editing.type("d", { kind: "composition 2" });
  assert.deepEqual(
    editing.state.past.map((doc) => doc.text),
    ["", "abc"],
  );
});

test("fills for an earlier attribute lose their scores, stay out of the best, and are stored as they were made", () => {
  const editing = new Editing(FAR);
  const [first, second] = editing.doc.blanks;
  for (const blank of [first, second]) editing.fill([blank])();
  editing.act(setSettings, NEGATIVE);
  editing.fill([first])();
  assert.deepEqual(
    bestOfAll(editing.state, "typed", "steered").picks.map((pick) => pick.fill),
    ["grim"],
  );
  editing.act(hold, second.id);
  assert.equal(staleness(editing.state, second), "settings");
  assert.equal(editing.cards()[0].scores, undefined);
  editing.act(accept, editing.cards()[0]);
  const [{ fills, attributes, result }] = editing.events("accept");
  assert.deepEqual(
    [fills, attributes, result.settings.attributes],
    [["lovely"], ["sentiment:positive"], ["sentiment:positive"]],
  );
});

test("a card whose fills were made under two settings is stored as two edits", () => {
  const editing = filled();
  editing.act(setSettings, NEGATIVE);
  editing.fill()(1);
  editing.act(accept, editing.cards()[0]);
  assert.deepEqual(
    editing.events("accept").map(({ draft, fills, attributes }) => [draft, ...fills, ...attributes]),
    [
      [ROOM, "grim", "sentiment:negative"],
      [ROOM.replace("___", "grim"), "lovely", "sentiment:positive"],
    ],
  );
});

test("a score is shown only with the words that it was measured on", () => {
  const editing = rewritten();
  assert.equal(editing.cards()[0].scores.relevance, 0.9);
  for (const change of [
    () => editing.act(setOptions, inHand(editing.doc).id, { lock: "absolutely revolting" }),
    () => editing.act(toggleStretch, inHand(editing.doc).id, "0-4"),
    () => editing.act(accept, { column: "steered", rank: 1, picks: [editing.alternatives()[1]] }),
    () => editing.type("So. "),
  ]) {
    change();
    assert.equal(editing.cards()[0].scores, undefined);
    editing.act(undo);
    assert.equal(editing.cards()[0].scores.relevance, 0.9);
  }
});

test("what was asked more of outlasts a dismissal and a lock, and a second Longer goes further", () => {
  const editing = filled();
  editing.more()();
  editing.more("longer")();
  editing.more("longer")();
  assert.equal(editing.ticket.request.options[0].min_words, 3);
  const all = listed(editing);
  assert.equal(all.length, 12);
  editing.act(dismiss, editing.alternatives()[4], {});
  editing.fill()();
  editing.act(setOptions, inHand(editing.doc).id, { lock: all[0] });
  editing.fill()();
  assert.deepEqual(listed(editing), all.toSpliced(4, 1));
  assert.throws(() => filled().more("shorter"), /single word/);
});

test("in a rewrite, a decline is its own step and outlasts a new setting, and the part stays the same", () => {
  const text = `It was cold. ${DAMP} So damp.`;
  const editing = rewritten(text, { start: 13, end: text.length });
  editing.act(accept, { column: "steered", rank: 0, picks: [editing.alternatives()[0]] });
  editing.act(keepWords, inHand(editing.doc).id);
  assert.deepEqual(spans(editing), ["damp"]);
  editing.act(setSettings, NEGATIVE);
  editing.rewrite(undefined, true)();
  assert.deepEqual([spans(editing), editing.fills()], [["damp"], ["grim"]]);
  editing.act(undo);
  editing.act(undo);
  assert.deepEqual([editing.doc.text, spans(editing)], [text.replace("damp", "lovely"), ["cold", "damp"]]);
});

test("a rewrite's spans land on their words after edits on both sides, and are there after an undo", () => {
  const editing = new Editing(DAMP);
  const arrive = editing.rewrite();
  editing.type("Well. ");
  editing.act(select, [editing.doc.text.length, editing.doc.text.length]);
  editing.type(" More.");
  arrive();
  assert.deepEqual(spans(editing), ["damp", "cold"]);
  editing.act(undo);
  assert.deepEqual(spans(editing), ["damp", "cold"]);
});

test("a continuation adds nothing until it is accepted, and writing on turns it down", () => {
  const editing = new Editing("It rained. We left.");
  editing.act(select, [10, 10]);
  editing.act(markContinuation);
  editing.fill(editing.doc.blanks)();
  editing.type("!");
  assert.deepEqual([editing.doc.blanks, editing.events("choice")[0].outcome], [[], "passed"]);
  editing.act(undo);
  editing.act(accept, editing.cards()[1]);
  assert.deepEqual([editing.doc.text, editing.doc.selection], ["It rained. bright We left.", [17, 17]]);
  assert.equal(editing.events("accept")[0].draft, "It rained. [sentence] We left.");
});

test("a choice says what was shown, where the words stood, and what made them", () => {
  const editing = filled("🙂 It was ___.");
  editing.act(dismiss, editing.alternatives()[0], { column: "steered", rank: 0 });
  assert.deepEqual(
    editing.events("choice").map(({ outcome, fills }) => [outcome, fills]),
    [["dismissed", ["lovely"]]],
  );
  editing.act(accept, editing.cards()[1]);
  const [{ outcome, column, rank, fills, spans, shown, versions }] = editing.events("choice");
  assert.deepEqual(
    [outcome, column, rank, fills, spans],
    ["accepted", "steered", 1, ["warm"], [{ start: 9, end: 12 }]],
  );
  assert.deepEqual([shown.length, versions], [5, { model: "t5" }]);
  assert.deepEqual(editing.events("accept")[0].result.settings.options[0].dismissed, ["lovely"]);
});

test("a request need not wait for the typing to stop", () => {
  const editing = new Editing("");
  editing.type(ROOM);
  const [before, arrive] = [editing.state, editing.find()];
  editing.type(" And ___");
  arrive();
  const read = asRead(editing.state, before, findBlanks(ROOM));
  assert.equal(read.doc.text, ROOM);
  assert.deepEqual(read.doc.blanks, editing.doc.blanks);
});

test("the quick model stands in for Careful, and goes first only with what it can follow", () => {
  const editing = new Editing(ROOM, { settings: { model: "careful", attribute: "tone:dry wit" } });
  const sent = () => requestSettings(editing.state, "typed").request;
  const interim = () => interimTicket(sectionTicket(editing.state, editing.doc.blanks, "id"));
  assert.deepEqual([sent().model, sent().attributes], ["t5", []]);
  editing.act(carefulDescribed, { state: "ready" });
  assert.deepEqual([sent().model, sent().attributes, interim()], ["careful", ["tone:dry wit"], null]);
  editing.act(setSettings, NEGATIVE);
  assert.equal(interim().request.model, "t5");
});

test("a problem with a blank stays while the writer types elsewhere, and goes when the blank changes", () => {
  const editing = new Editing(FAR);
  const { id } = editing.doc.blanks[1];
  editing.act(failed, { message: "Nothing fits.", status: 400, ids: [id] });
  editing.type("So. ");
  assert.equal(editing.state.problem.message, "Nothing fits.");
  editing.act(setOptions, id, { kind: "sentence" });
  assert.equal(editing.state.problem, null);
});

test("a draft that the first release stored opens whole", () => {
  const settings = {
    attribute: ["sentiment:positive=2", "gone:away"],
    relevance: "0.9",
    fluency: "0.25",
    note: "Mina",
  };
  const advanced = { avoid: "very, a bit", method: "gradient", model: "atip", seed: "7" };
  const blanks = [{ start: 13, end: 16, options: { lock: "warm", dismissed: ["cold"], was: "nice", keep: true } }];
  const { state } = contentsOf(new Editing(ROOM, { named: true, settings: { ...settings, ...advanced }, blanks }).doc);
  assert.deepEqual(state.settings, { ...state.settings, ...settings, ...advanced, relevance: 0.9, fluency: 0.25 });
  assert.deepEqual(state.blanks, blanks);
});

test("a session, and a late answer, are not applied to another draft", () => {
  const editing = new Editing("");
  editing.type(ROOM);
  editing.find()();
  const [session, arrive] = [sessionOf(editing.state), editing.fill()];
  editing.act(openDraft, { text: "It was ___." });
  const opened = editing.state;
  arrive();
  assert.equal(resumeSession(editing.state, session), opened);
});

test("word edits are few, whole words, and lead to the new text", () => {
  const was = "hey, the 3 boxes were really awful.";
  const edits = wordEdits(was, "Hello, the 3 boxes were in poor condition.");
  assert.deepEqual(
    edits.map((edit) => [wordsAt(was, edit), edit.text]),
    [
      ["hey", "Hello"],
      ["really awful", "in poor condition"],
    ],
  );
  const { pick, below } = chooser(1);
  const text = () => Array.from({ length: below(9) }, () => pick(["a", "bb", " ", " ", ",", "🙂", "it's"])).join("");
  for (let count = 0; count < 500; count++) {
    const [one, other] = [text(), text()];
    assert.equal(splice(one, wordEdits(one, other)), other);
  }
});

test("a command never cuts a placeholder in two", () => {
  const blanked = (selection) => {
    const editing = new Editing("See ⟦picture⟧ here.");
    editing.act(select, selection);
    editing.act(insertBlank);
    return editing.doc.text;
  };
  assert.equal(blanked([7, 7]), "See ⟦picture⟧___ here.");
  assert.equal(blanked([0, 7]), "___ here.");
});

test("where Careful is the default, the owner is offered it before it is fetched, and a visitor is not", () => {
  const editing = new Editing(ROOM);
  const models = (may_fetch) => {
    editing.act(carefulDescribed, { state: "absent", default: true, may_fetch });
    return [chosenModel(editing.state), workingModel(editing.state)];
  };
  assert.deepEqual([...models(true), ...models(false)], ["careful", "t5", "t5", "t5"]);
});

test("a word edit leaves out the space after it", () => {
  assert.deepEqual(wordEdits("So two were lost.", "So Two of them were lost."), [
    { start: 3, end: 6, text: "Two of them" },
  ]);
});

test("a note about a rewrite speaks of changes", () => {
  const { doc } = rewritten();
  const note = { message: "Blank 2 is weak.", blanks: [1], around: ["", " is weak."] };
  assert.equal(renumber(doc, note, idsOf(doc.blanks)), "Change 2 is weak.");
});

test("More on a careful rewrite keeps to its goal, and Longer overrules that", () => {
  const editing = new Editing(DAMP, { settings: { model: "careful", goal: "shorter" } });
  editing.act(carefulDescribed, { state: "ready" });
  editing.rewrite()();
  const asked = (length) => (
    editing.more(length),
    [editing.ticket.request.goal, editing.ticket.request.options[0].like]
  );
  assert.deepEqual([...asked(), ...asked("longer")], ["shorter", "damp", undefined, "damp"]);
});

test("undoing an accept after a reload brings its suggestions back", () => {
  const editing = rewritten();
  const offered = editing.fills();
  editing.act(accept, editing.cards()[0]);
  const session = JSON.parse(JSON.stringify(sessionOf(editing.state)));
  const reloaded = new Editing(editing.doc.text);
  reloaded.act(resumeSession, session);
  reloaded.act(undo);
  assert.deepEqual(reloaded.fills(), offered);
});
