// Where drafts are kept: in the server's database, or for the visitor of a public server in their own browser.
//
// A draft is `{id, revision, name, text, state, updated_at}`. `save` answers `{revision}`, or, if the draft has changed
// since that revision, `{conflict}` with the draft as it now is (null if it is gone). An `original` is the opened
// file, in base64.

import { call, site } from "./server.js";

const onServer = {
  list: () => call("drafts/list"),
  get: (id) => call("drafts/get", { id }),
  create: (draft) => call("drafts/create", draft),
  save: (draft) => call("drafts/save", draft),
  remove: (id) => call("drafts/delete", { id }),
  original: (id) => call("drafts/original", { id }),
};

const answer = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });

let database;

/** Runs `work(drafts, originals)` as one transaction, and answers when it has been written. */
async function transact(work) {
  database ??= answer(
    Object.assign(indexedDB.open("inkfill", 1), {
      onupgradeneeded({ target }) {
        target.result.createObjectStore("drafts", { keyPath: "id", autoIncrement: true });
        target.result.createObjectStore("originals");
      },
    }),
  );
  const transaction = (await database).transaction(["drafts", "originals"], "readwrite");
  const written = new Promise((resolve, reject) => {
    transaction.oncomplete = resolve;
    transaction.onabort = () =>
      reject(new Error(`This browser could not store the draft (${transaction.error?.name}).`));
  });
  const [result] = await Promise.all([
    work(transaction.objectStore("drafts"), transaction.objectStore("originals")),
    written,
  ]);
  return result;
}

const now = () => new Date().toISOString();

const inBrowser = {
  list: () =>
    transact(async (drafts) =>
      (await answer(drafts.getAll())).sort((a, b) => b.updated_at.localeCompare(a.updated_at)),
    ),
  get: (id) =>
    transact(async (drafts) => {
      const draft = await answer(drafts.get(id));
      if (!draft) throw new Error("That draft has been deleted.");
      return draft;
    }),
  create: ({ original, ...contents }) =>
    transact(async (drafts, originals) => {
      const draft = { ...contents, revision: 1, updated_at: now() };
      const id = await answer(drafts.add(draft));
      if (original) originals.put(original, id);
      return { ...draft, id };
    }),
  save: (draft) =>
    transact(async (drafts) => {
      const held = await answer(drafts.get(draft.id));
      if (held?.revision !== draft.revision) return { conflict: held ?? null };
      drafts.put({ ...draft, revision: draft.revision + 1, updated_at: now() });
      return { revision: draft.revision + 1 };
    }),
  remove: (id) => transact((drafts, originals) => void [drafts.delete(id), originals.delete(id)]),
  original: (id) => transact(async (_, originals) => (await answer(originals.get(id))) ?? null),
};

export const shelf = site.public ? inBrowser : onServer;
