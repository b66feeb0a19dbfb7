// Asks the server, which alone knows the syntax, where the blanks are.

import { call } from "../server.js";
import { asRead, blanksFound, parsingFailed } from "../state/answers.js";
import { act, state, watch } from "../store.js";

const PAUSE = 150; // milliseconds
const CHARACTERS_A_MILLISECOND = 400; // A long draft costs more to send, so it waits for a longer pause.

let timer;

/** Returns a state whose blanks are known. If the writer has typed on meanwhile, it has the text from before. */
export async function withBlanksFound(signal = undefined) {
  const before = state;
  if (before.doc.parsed) return before;
  const found = await call("blanks", { draft: before.doc.text }, signal);
  signal?.throwIfAborted();
  act(blanksFound, before, found);
  return asRead(state, before, found);
}

function findQuietly() {
  const { text } = state.doc;
  withBlanksFound().catch(
    (error) => text === state.doc.text && act(parsingFailed, error.status === 400 ? error.message : ""),
  );
}

watch(
  ({ doc }) => [doc.text, doc.parsed],
  ({ doc }) => {
    clearTimeout(timer);
    if (!doc.parsed) timer = setTimeout(findQuietly, PAUSE + doc.text.length / CHARACTERS_A_MILLISECOND);
  },
);
