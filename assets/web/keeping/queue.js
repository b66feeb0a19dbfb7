// The durable queue of everything that has not yet been stored where it belongs. All tabs of a site share it.
//
// A job is `{id, number, time, ...}`, and replaces one with the same id and a lower number. Sending a job twice does no
// harm, so any tab sends any job, and no tab waits for another. Jobs are kept in IndexedDB. That cannot be relied on
// while a page is closing, so `rescue` then copies the newest ones to localStorage.

import { answer, transactor } from "./database.js";

/** A draft that is saved in the browser must not wait behind a record that a hung server is holding up. */
const LANES = ["drafts", "records"];

export const queueStorage = (scope) => ({
  prefix: `inkfill.queue.${scope}`,
  transact: transactor(`inkfill.queue.${scope}`, 1, (database) => {
    for (const lane of LANES) database.createObjectStore(lane, { keyPath: "id" });
  }),
});

/** Storage can be full or switched off. Answers null if it was. */
export function quietly(action) {
  try {
    return action();
  } catch {
    return null;
  }
}

/** Whether the request itself was found wrong, so that sending it again would not help. */
export const isFinal = (error) => error.status === 413 || (error.status === 400 && error.code !== "storage");

export class Queue {
  /** What kept a job from being delivered in the last round, if a later round may succeed. */
  failure = null;
  /** This page's jobs, as `{job, safe, failed}` by id. A job is safe once it would outlast the page. */
  #own = new Map();
  #refusals = new Map();
  #round = Promise.resolve();
  #next = null;
  #prefix;
  #transact;
  #deliver;
  #onround;

  /**
   * `deliver(job)` answers true when the job is done with, or false to leave it waiting. `onround` is called after
   * each round of deliveries.
   */
  constructor({ prefix, transact }, lane, deliver, onround) {
    this.#prefix = `${prefix}.${lane}.`;
    this.#transact = (work) => transact((stores) => work(stores[lane]));
    this.#deliver = deliver;
    this.#onround = onround;
  }

  /** Whether closing the page now would lose nothing. */
  get safe() {
    return [...this.#own.values()].every((entry) => entry.safe);
  }

  /** Whether the browser has proved unable to store a job. */
  get full() {
    return [...this.#own.values()].some((entry) => entry.failed && !entry.safe);
  }

  /** Why the job was refused for good, if it was. Such a job stays, and is not sent again by this page. */
  refusal(job) {
    const refused = this.#refusals.get(job.id);
    return refused?.number === job.number ? refused.error : null;
  }

  /**
   * Adds a job, and answers whether it is now on the disk. With `watch`, this page delivers the job even if another
   * has done so, and thereby learns what became of it.
   */
  async add(job, watch = false) {
    if (this.#own.get(job.id)?.job.number > job.number) return false;
    const entry = { job, safe: false, failed: false };
    this.#own.set(job.id, entry);
    try {
      await this.#transact(async (store) => {
        if (!((await answer(store.get(job.id)))?.number >= job.number)) store.put(job);
      });
    } catch {
      entry.failed = true;
      this.rescue();
      return entry.safe;
    }
    entry.safe = true;
    this.#dropRescued((each) => each.id === job.id && each.number <= job.number);
    if (!watch && this.#own.get(job.id) === entry) this.#own.delete(job.id);
    return true;
  }

  rescue() {
    for (const entry of this.#own.values()) {
      entry.safe ||=
        quietly(() => localStorage.setItem(this.#prefix + entry.job.id, JSON.stringify(entry.job))) !== null;
    }
  }

  /** Every waiting job, oldest first. */
  async jobs() {
    const own = () => [...this.#own.values()].map((entry) => entry.job);
    // A job can move from this page to the database during the reading, so the page is asked before and after.
    const before = [...own(), ...this.#rescued()];
    const stored = await this.#transact((store) => answer(store.getAll())).catch(() => []);
    const all = [...before, ...stored, ...own()].sort((one, other) => one.number - other.number);
    return [...new Map(all.map((job) => [job.id, job])).values()].sort((one, other) => one.time - other.time);
  }

  /** Takes out every job that `unwanted` holds for. With an `id`, only that job is looked at. */
  async drop(unwanted, id = undefined) {
    for (const { job } of [...this.#own.values()]) if (unwanted(job)) this.#own.delete(job.id);
    this.#dropRescued(unwanted);
    await this.#transact(async (store) => {
      for (const job of await answer(store.getAll(id))) if (unwanted(job)) store.delete(job.id);
    }).catch(() => {});
  }

  /** Makes refused jobs worth sending again, as when a draft has been deleted to make room. */
  forgive() {
    this.#refusals.clear();
  }

  /** Tries each job once, in a round that begins after this call. It never fails: see `failure` and `refusal`. */
  send() {
    this.#next ??= this.#round.then(() => {
      this.#next = null;
      return this.#sendAll().finally(this.#onround);
    });
    return (this.#round = this.#next);
  }

  async #sendAll() {
    let failure = null;
    for (const job of await this.jobs()) {
      if (this.refusal(job)) continue;
      try {
        if (await this.#deliver(job))
          await this.drop((each) => each.id === job.id && each.number <= job.number, job.id);
      } catch (error) {
        if (isFinal(error)) this.#refusals.set(job.id, { number: job.number, error });
        else failure = error;
        if (error.status === 0 || error.status === 429) break; // The other jobs would fare no better.
      }
    }
    this.failure = failure;
  }

  #rescued() {
    const keys = quietly(() => Object.keys(localStorage).filter((key) => key.startsWith(this.#prefix))) ?? [];
    return keys.map((key) => quietly(() => JSON.parse(localStorage.getItem(key)))).filter(Boolean);
  }

  #dropRescued(unwanted) {
    for (const job of this.#rescued()) if (unwanted(job)) localStorage.removeItem(this.#prefix + job.id);
  }
}
