import assert from "node:assert/strict";
import test from "node:test";

import { wholeSelection } from "../../assets/web/placeholders.js";

const TEXT = "So ⟦picture⟧ it is";

test("deleting at either edge takes the whole placeholder", () => {
  assert.deepEqual(wholeSelection(TEXT, 12, 12, "deleteContentBackward"), [3, 12]);
  assert.deepEqual(wholeSelection(TEXT, 3, 3, "deleteContentForward"), [3, 12]);
  assert.deepEqual(wholeSelection(TEXT, 1, 5, "deleteByCut"), [1, 12]);
});

test("typing inside goes after it, and typing or deleting beside it is left alone", () => {
  assert.deepEqual(wholeSelection(TEXT, 6, 6, "insertText"), [12, 12]);
  assert.deepEqual(wholeSelection(TEXT, 3, 3, "insertText"), [3, 3]);
  assert.deepEqual(wholeSelection(TEXT, 3, 3, "deleteContentBackward"), [3, 3]);
  assert.deepEqual(wholeSelection(TEXT, 13, 13, "deleteContentBackward"), [13, 13]);
});
