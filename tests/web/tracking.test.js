import assert from "node:assert/strict";
import test from "node:test";

import { asEdits, earlierText, track } from "../../assets/web/state/tracking.js";
import { splice } from "../../assets/web/text.js";
import { chooser } from "./random.js";

function tracked(text, ...edits) {
  let changes = [];
  for (const [old, words, by = "writer"] of edits) {
    const edit = { start: text.indexOf(old), end: text.indexOf(old) + old.length, text: words };
    [changes, text] = [track(changes, text, [edit], by), splice(text, [edit])];
  }
  return changes.map(({ was, text, by }) => [was, text, by]);
}

test("a fill replaces the words that were blanked, and words that are put back are no change", () => {
  assert.deepEqual(tracked("a quiet day", ["quiet", "___"], ["___", "calm", "inkfill"]), [
    ["quiet", "calm", "inkfill"],
  ]);
  assert.deepEqual(tracked("a quiet day", ["quiet", "___"], ["___", "quiet"]), []);
});

test("a fill among typed words is told apart from them", () => {
  assert.deepEqual(tracked("One#", ["#", ". A ___ day"], ["___", "calm", "inkfill"]), [
    ["#", ". A ", "writer"],
    ["", "calm", "inkfill"],
    ["", " day", "writer"],
  ]);
});

test("after any edits, the changes lead from the first text to the last and back", () => {
  for (let seed = 0; seed < 300; seed++) {
    const { pick, span } = chooser(seed);
    const first = "The tide went out again.";
    let [text, changes] = [first, []];
    for (let step = 0; step < 25; step++) {
      const by = pick(["writer", "inkfill"]);
      const edit = { ...span(text), text: pick(by === "writer" ? ["", "1", "234"] : ["#", "###"]) };
      [changes, text] = [track(changes, text, [edit], by), splice(text, [edit])];
      assert.equal(splice(first, asEdits(changes)), text);
      assert.equal(earlierText(changes, text), first);
      for (const change of changes) assert.match(change.text, change.by === "writer" ? /^\d*$/ : /^#*$/);
    }
  }
});
