import assert from "node:assert/strict";
import { test } from "node:test";

import { lead, passageOf, sections, trail, weave } from "../../assets/web/state/passages.js";

const blanksIn = (text) => Array.from(text.matchAll(/___/g), ({ index }) => ({ start: index, end: index + 3 }));
const filler = (sentences) => "The tide came in again. ".repeat(sentences);
const sizes = (text) => sections(text, blanksIn(text)).map((section) => section.length);

test("a few blanks in a short text are one section, however far apart", () => {
  assert.deepEqual(sizes(`___ ${filler(20)} ___`), [2]);
});

test("a long text is split where its blanks are far apart", () => {
  assert.deepEqual(sizes(`___ and ___ ${filler(80)} ___`), [2, 1]);
});

test("a long section is read in passages that hold each blank once", () => {
  const text = `___ ${filler(4)}`.repeat(12);
  const blanks = blanksIn(text);
  assert.deepEqual(sizes(text), [12]);
  assert.deepEqual(
    [0, 5, 10].map((index) => passageOf(text, blanks, blanks[index])),
    [blanks.slice(0, 5), blanks.slice(5, 10), blanks.slice(10)],
  );
});

test("context is cut at a sentence's end, which a title is not", () => {
  assert.equal(trail("left. Then Dr. Lee came in with the others", 30), "left.");
  assert.equal(lead("It rained all week. Then Dr. Lee came in and ", 35), "Then Dr. Lee came in and ");
});

test("context is never cut inside a character", () => {
  assert.equal(trail("🙂".repeat(9), 5), "🙂🙂…");
  assert.equal(lead("🙂".repeat(9), 5), "…🙂🙂");
});

test("a short text is shown whole, with each span drawn in its place", () => {
  const text = "A ___ and ___.";
  assert.deepEqual(
    weave(text, blanksIn(text), (_, index) => index),
    ["A ", 0, " and ", 1, "."],
  );
});

test("a rewrite is read and shown a paragraph at a time", () => {
  const text = `${filler(15)}\n\n___ So. ___\n\n___ It ended.`;
  const spans = blanksIn(text).map((span) => ({ ...span, origin: "rewrite" }));
  const shown = (span) => weave(text, passageOf(text, spans, span), () => "*").join("");
  assert.deepEqual(spans.map(shown), ["* So. *", "* So. *", "* It ended."]);
});
