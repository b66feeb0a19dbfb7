// Version 0.1.0 kept a draft's unsaved changes in localStorage, in another form. This moves them into the queue.

import { fromRevision } from "./lineage.js";
import { quietly } from "./queue.js";

export async function queueEarlierWork(queue, scope) {
  const prefix = `inkfill.unsaved.${scope}.`;
  for (const stored of quietly(() => Object.keys(localStorage).filter((key) => key.startsWith(prefix))) ?? []) {
    const record = quietly(() => JSON.parse(localStorage.getItem(stored)));
    if (!record) continue;
    // The names follow from the record, so two tabs that move it at once make one draft.
    const { id, revision, name, text, state } = record;
    const sitting = `unsaved_${stored.slice(prefix.length)}`;
    const lineage = [[sitting, 1], ...(id === null ? [] : fromRevision(revision))];
    const draft = { key: String(id ?? sitting), lineage, name, text, state };
    if (await queue.add({ id: sitting, number: 1, time: Date.now(), draft })) localStorage.removeItem(stored);
  }
}
