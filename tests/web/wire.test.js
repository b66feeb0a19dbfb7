import assert from "node:assert/strict";
import { test } from "node:test";

import { call, stream } from "../../assets/web/wire.js";

Object.assign(globalThis, { window: {} });

const ndjson = (...lines) => new Response(lines.map((line) => `${JSON.stringify(line)}\n`).join(""));

function answer(context, ...responses) {
  context.mock.method(globalThis, "fetch", async () => responses.shift());
}

async function streamed() {
  const lines = [];
  for await (const line of stream("fill", {}, new AbortController().signal)) lines.push(line);
  return lines;
}

test("a refusal keeps its code and blanks, as an answer and as a stream's line", async (context) => {
  const fields = { code: "nothing-fits", blanks: [2], around: ["Nothing fits ", "."] };
  const body = { error: "Nothing fits blank 3.", ...fields };
  answer(context, new Response(JSON.stringify(body), { status: 400 }), ndjson({ item: 1 }, body));
  await assert.rejects(call("blanks"), { message: body.error, status: 400, ...fields });
  await assert.rejects(streamed(), { message: body.error, status: 400, ...fields });
});

test("a job that a busy server did not begin is asked for again, but one that began is not", async (context) => {
  const busy = { error: "Busy.", code: "busy", blanks: [], retry: 0.001 };
  answer(context, ndjson(busy), ndjson({ item: 1 }, { end: true }), ndjson({ item: 1 }, busy));
  assert.deepEqual((await streamed()).at(-1), { item: 1 });
  await assert.rejects(streamed(), { code: "busy", status: 429 });
});

test("a stream that breaks off is a failure that concerns no blank", async (context) => {
  answer(context, ndjson({ item: 1 }));
  await assert.rejects(streamed(), { status: 0, blanks: [] });
});
