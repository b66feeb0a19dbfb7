import assert from "node:assert/strict";
import { test } from "node:test";

import {
  countWords,
  difference,
  follow,
  fromServer,
  landed,
  splice,
  splitList,
  toServer,
} from "../../assets/web/text.js";

/** Yields the same texts on every run, full of repeated letters and characters of two UTF-16 units. */
function* texts(count) {
  const letters = ["a", "a", "b", " ", "\n", "é", "🙂", "𝒳"];
  let state = 1;
  const below = (limit) => (state = (state * 48271) % 2147483647) % limit;
  while (count--) yield Array.from({ length: below(12) }, () => letters[below(letters.length)]).join("");
}

test("a span keeps its text on the way from the server's offsets, and comes back the same", () => {
  for (const text of texts(200)) {
    const points = [...text];
    for (let start = 0; start <= points.length; start++) {
      const span = { start, end: Math.min(start + 3, points.length) };
      const here = fromServer(text)(span);
      assert.equal(text.slice(here.start, here.end), points.slice(span.start, span.end).join(""));
      assert.deepEqual(toServer(text)(here), span);
    }
  }
});

test("a span of a selection is shifted to its place in the draft", () => {
  assert.deepEqual(fromServer("🙂 a", 10)({ start: 2, end: 3, kind: "word" }), { start: 13, end: 14, kind: "word" });
});

test("the difference between two texts turns one into the other", () => {
  const all = [...texts(60)];
  for (const before of all) for (const after of all) assert.equal(splice(before, [difference(before, after)]), after);
});

test("the caret says which of several equal letters was typed", () => {
  assert.deepEqual(difference("aa", "aaa", 1), { start: 0, end: 0, text: "a" });
  assert.deepEqual(difference("aa", "aaa", 3), { start: 2, end: 2, text: "a" });
});

test("a span moves with changes before it, and goes when a change reaches into it", () => {
  const spans = [
    { start: 0, end: 3 },
    { start: 4, end: 7 },
    { start: 8, end: 11 },
  ];
  assert.deepEqual(follow(spans, [{ start: 5, end: 6, text: "xyz" }]), [
    { start: 0, end: 3 },
    { start: 10, end: 13 },
  ]);
});

test("each change's new text is found where it landed", () => {
  const changes = [
    { start: 2, end: 5, text: "very cold" },
    { start: 6, end: 9, text: "" },
    { start: 10, end: 13, text: "day" },
  ];
  const after = splice("A ___ ___ ___.", changes);
  assert.deepEqual(
    landed(changes).map(({ start, end }) => after.slice(start, end)),
    ["very cold", "", "day"],
  );
});

test("words are counted, and lists split, as a writer would", () => {
  assert.equal(countWords("Zoë's well-kept café, 2 — ___"), 4);
  assert.equal(countWords(""), 0);
  assert.deepEqual(splitList(" sea;  old harbour,, "), ["sea", "old harbour"]);
});
