import assert from "node:assert/strict";
import { test } from "node:test";

import { renumbered } from "../../assets/web/state/numbering.js";

const weak = { message: "Little for blanks 1, 2, 3.", blanks: [0, 1, 2], around: ["Little for ", "."] };
const numbers = (list) => (index) => list[index];

test("blanks get the page's numbers", () => {
  assert.equal(renumbered(weak, numbers([7, 8, 9])), "Little for blanks 7, 8 and 9.");
});

test("blanks that have left the page are left out, and with the last of them the message", () => {
  assert.equal(renumbered(weak, numbers([0, 4, 0])), "Little for blank 4.");
  assert.equal(renumbered(weak, numbers([0, 0, 0])), null);
});

test("a message that begins with its blanks keeps its capital", () => {
  const touch = { message: "Blanks 1 and 2 touch.", blanks: [0, 1], around: ["", " touch."] };
  assert.equal(renumbered(touch, numbers([5, 6])), "Blanks 5 and 6 touch.");
});

test("words that only look like a blank's number are left alone", () => {
  assert.equal(
    renumbered({ message: "There is no attribute blank 1.", blanks: [] }, numbers([9])),
    "There is no attribute blank 1.",
  );
});
