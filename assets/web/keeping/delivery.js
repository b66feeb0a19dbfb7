// Puts one save on the shelf. A draft that has changes which the save lacks is never overwritten: the save becomes a
// copy. The copy's key follows from the save, so every tab that sends it makes the same one.

import { parting } from "./lineage.js";

const NAME_CHARACTERS = 180;

export const copyName = (name) => `${[...name].slice(0, NAME_CHARACTERS).join("")} (copy)`;

export const written = ({ name, text, state }) => JSON.stringify([name, text, state]);

/** For a failure that only says the draft is not on the shelf, gives null. */
export function unlessDeleted(error) {
  if (error.code !== "deleted") throw error;
  return null;
}

/** Answers with the shelf's receipt, and the `key` that the save was stored under. */
export async function deliver(shelf, draft) {
  const tried = new Set();
  for (let sent = draft; ;) {
    const { conflict, ...receipt } = await shelf.save(sent);
    if (!conflict) return { ...receipt, key: sent.key };
    if (written(conflict) === written(sent)) return { has_file: conflict.has_file, key: sent.key };
    tried.add(sent.key);
    const sitting = parting(draft.lineage, conflict.lineage);
    let count = 1;
    while (tried.has(`${sitting}-${count}`)) count++;
    const original = sent.original ?? (conflict.has_file ? await shelf.original(sent.key).catch(unlessDeleted) : null);
    const state = { ...draft.state, named: true };
    sent = { ...draft, key: `${sitting}-${count}`, name: copyName(draft.name), state, original };
  }
}
