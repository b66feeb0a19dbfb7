// IndexedDB with promises.

import { Refusal } from "../wire.js";

/** The result of a request. */
export const answer = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });

const failure = (message) => new Refusal(message, 500, { code: "storage" });

/**
 * Returns a function that runs `work(stores)` as one transaction, and answers once that is on the disk.
 * `upgrade(database, earlierVersion, transaction)` makes or changes the stores.
 */
export function transactor(name, version, upgrade) {
  let opened = null;
  let blocked = null;

  function open() {
    const request = indexedDB.open(name, version);
    request.onupgradeneeded = (event) => upgrade(request.result, event.oldVersion, request.transaction);
    blocked = new Promise((_, reject) => {
      request.onblocked = () => reject(failure("Another tab has an earlier Inkfill open. Close or reload that tab."));
    });
    return answer(request).then((database) => {
      blocked = new Promise(() => {});
      database.onversionchange = database.onclose = () => (database.close(), (opened = null));
      return database;
    });
  }

  return async (work) => {
    try {
      opened ??= open();
      const database = await Promise.race([opened, blocked]);
      const names = [...database.objectStoreNames];
      const transaction = database.transaction(names, "readwrite", { durability: "strict" });
      const written = new Promise((resolve, reject) => {
        transaction.oncomplete = resolve;
        transaction.onabort = () => reject(transaction.error ?? new DOMException("", "AbortError"));
      });
      const stores = Object.fromEntries(names.map((store) => [store, transaction.objectStore(store)]));
      return (await Promise.all([work(stores), written]))[0];
    } catch (error) {
      if (error instanceof Refusal) throw error;
      opened = null;
      const reason = error.name === "QuotaExceededError" ? "its storage is full" : error.name;
      throw failure(`This browser could not store your work (${reason}).`);
    }
  };
}
