import assert from "node:assert/strict";
import { test } from "node:test";

import { additions, differences } from "../../assets/web/rate/marks.js";

const shown = (pieces) => pieces.map((piece, index) => (index % 2 ? `<${piece}>` : piece)).join("");

test("the words that fill a draft's blanks are marked", () => {
  for (const [draft, marked] of [
    ["The room was ___.", "The room was <cold and damp>."],
    ["It was ___, and ___ too.", "It was <late>, and <rather dark> too."],
    ["We came. [sentence: inn] We left.", "We came. <The inn was shut.> We left."],
    ["Hi. [write: say no] Bye.", "Hi. <I must say no.> Bye."],
    ["I hate this plan.", "I <don’t like> this plan."],
    ["Nothing changed.", "Nothing changed."],
  ]) {
    assert.equal(shown(additions(draft, marked.replace(/[<>]/g, ""))), marked);
  }
});

test("two texts are marked only if they are mostly the same", () => {
  assert.deepEqual(differences(["It was a cold day.", "It was a hot day."]).map(shown), [
    "It was a <cold> day.",
    "It was a <hot> day.",
  ]);
  assert.deepEqual(differences(["One two.", "Three four."]), [["One two."], ["Three four."]]);
});
