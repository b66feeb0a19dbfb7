import assert from "node:assert/strict";
import { test } from "node:test";

import { rewriteEnded } from "../../assets/web/state/answers.js";
import { accept, discard, dismiss, keepWords, preview } from "../../assets/web/state/choosing.js";
import { inHand, ofOrigin } from "../../assets/web/state/doc.js";
import { bestOfAll } from "../../assets/web/state/offers.js";
import { contentsOf, openDraft, resumeSession, sessionOf } from "../../assets/web/state/saving.js";
import { asEdits } from "../../assets/web/state/tracking.js";
import { redo, undo } from "../../assets/web/state/undo.js";
import {
  insertBlank,
  markContinuation,
  select,
  setOptions,
  setSettings,
  turn,
} from "../../assets/web/state/writing.js";
import { initialState } from "../../assets/web/state/model.js";
import { splice, wordsAt } from "../../assets/web/text.js";
import { Editing, findBlanks, SITE } from "./editing.js";
import { chooser } from "./random.js";

const START = "The room was ___ and damp. The bed was cold, and the staff were ___. It was damp.";
const RUNS = Number(process.env.RUNS ?? 60);
const ACTIONS = 70;

/** Only the writer types digits, and no suggestion holds one. */
const digits = (text) => text.replace(/\D/g, "");
const asJson = (value) => JSON.parse(JSON.stringify(value));

/** Does random things, while the server's answers arrive late and in any order. */
function play(seed) {
  const { below, pick, span } = chooser(seed);
  const editing = new Editing(START, { changes: [] });
  const pending = [];
  const hand = () => inHand(editing.doc);

  function type() {
    // The caret is where the writer last left it, whatever has arrived since.
    const words = pick([String(below(10)), String(below(10)), " ", " ___ ", ""]);
    const [start, end] = caret;
    const expected = splice(editing.doc.text, [{ start, end, text: words }]);
    editing.type(words, { pause: pick([10, 5000]) });
    assert.equal(editing.doc.text, expected);
    pending.push(editing.find());
  }

  function take(card) {
    if (!card) return;
    const { text, selection } = editing.doc;
    editing.act(accept, card);
    const split = (whole, at) => [digits(whole.slice(0, at)), digits(whole.slice(at))];
    assert.deepEqual(split(editing.doc.text, editing.doc.selection[1]), split(text, selection[1]));
    const stored = editing.events("accept").at(-1);
    if (text === editing.doc.text) return;
    const edits = stored.result.blanks.map((blank, index) => ({ ...blank, text: stored.fills[index] }));
    assert.equal(splice(stored.draft, edits), editing.doc.text);
    if (stored.source !== "steered") return;
    const good = stored.attributes[0] === "sentiment:positive";
    for (const fill of stored.fills)
      assert.doesNotMatch(fill, good ? /grim|sour|dull|foul/ : /lovely|bright|warm|kind/);
  }

  function deliver() {
    if (!pending.length) return;
    const { doc, past, future } = editing.state;
    pending.splice(below(pending.length), 1)[0]();
    const now = editing.state;
    assert.deepEqual([now.doc.text, now.doc.selection, now.doc.settings], [doc.text, doc.selection, doc.settings]);
    assert.deepEqual([now.past.length, now.future.length], [past.length, future.length]);
  }

  const ask = (request) => (editing.find()(), hand() && pending.push(request()));
  const actions = [
    ...[type, type, type, deliver, deliver, deliver, deliver],
    () => editing.act(select, Object.values(span(editing.doc.text))),
    () => editing.act(turn, pick([1, -1]), false),
    () => editing.act(insertBlank),
    () => ask(() => editing.fill(undefined, below(3))),
    () => ask(() => editing.fill(undefined, below(3))),
    () => ask(() => editing.more()),
    () => (editing.act(markContinuation), ask(() => editing.fill(ofOrigin(editing.doc, "continue")))),
    () => pending.push(editing.rewrite()),
    () => editing.act(setSettings, { attribute: [pick(["sentiment:positive", "sentiment:negative"])] }),
    () => editing.act(setSettings, { relevance: below(10) / 10 }, "relevance"),
    () => hand() && editing.act(setOptions, hand().id, pick([{ lock: "mine" }, { lock: undefined }, { kind: "word" }])),
    () => hand() && editing.alternatives()[0] && editing.act(dismiss, editing.alternatives()[0], {}),
    () => hand() && editing.act(keepWords, hand().id),
    () => editing.act(discard, pick(["rewrite", "continue"])),
    () => editing.act(preview, editing.cards()[0]?.picks ?? null),
    () => take(editing.cards(pick(["steered", "unmodified"]))[below(2)]),
    () => take(editing.cards()[0]),
    () => take(bestOfAll(editing.state, pick(["typed", "rewrite"]), "steered")),
    () => editing.act(undo),
    () => editing.act(redo),
  ];
  let caret = editing.doc.selection;
  let accepted = 0;
  for (let count = 0; count < ACTIONS; count++) {
    const [action, events] = [pick(actions), editing.state.events];
    action();
    if (action !== deliver) caret = editing.doc.selection;
    if (events !== editing.state.events) accepted += editing.events("accept").length;
    checkPlaces(editing.doc);
  }
  while (pending.length) deliver();
  editing.act(rewriteEnded, editing.doc.rewrite?.id ?? "none");
  return { editing, accepted };
}

function checkPlaces({ text, blanks, changes, parsed }) {
  const expected = { typed: /^_{3,}$/, rewrite: /^(damp|cold)$/, continue: /^$/ };
  blanks.forEach((blank, index) => {
    assert.match(wordsAt(text, blank), expected[blank.origin]);
    assert.ok(blank.start >= (blanks[index - 1]?.end ?? 0));
  });
  assert.equal(new Set(blanks.map((blank) => blank.id)).size, blanks.length);
  if (parsed) assert.equal(blanks.filter((blank) => blank.origin === "typed").length, findBlanks(text).length);
  assert.equal(splice(START, asEdits(changes)), text);
}

function travel(editing, direction) {
  const seen = [];
  for (let before = null; before !== editing.state; editing.act(direction)) {
    before = editing.state;
    seen.push(asJson(contentsOf(editing.doc)));
    checkPlaces(editing.doc);
  }
  return seen;
}

test("with random actions and late answers, undo gives the start, redo the end, and typed text stays put", () => {
  const start = asJson(contentsOf(new Editing(START, { changes: [] }).doc));
  let accepts = 0;
  for (let seed = 0; seed < RUNS; seed++) {
    const { editing, accepted } = play(seed);
    accepts += accepted;
    const end = travel(editing, redo).at(-1);
    const back = travel(editing, undo);
    assert.deepEqual(back.at(-1), start, `seed ${seed}`);
    assert.deepEqual(travel(editing, redo), back.toReversed(), `seed ${seed}`);
    assert.deepEqual(asJson(contentsOf(editing.doc)), end, `seed ${seed}`);
  }
  assert.ok(accepts > RUNS / 2, `only ${accepts} accepts were made`);
});

test("every step, and what is on offer, survives a reload", () => {
  for (let seed = 0; seed < RUNS / 3; seed++) {
    const { editing } = play(seed);
    const reloaded = new Editing("");
    const opened = openDraft(initialState(SITE), asJson(contentsOf(editing.doc)));
    reloaded.state = resumeSession(opened, asJson(sessionOf(editing.state)));
    assert.deepEqual(reloaded.fills(), editing.fills());
    for (const direction of [undo, redo]) assert.deepEqual(travel(reloaded, direction), travel(editing, direction));
  }
});
