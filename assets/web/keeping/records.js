// Sends records, such as accepted edits, through the queue. A visitor's record waits there until they have agreed.

import { newKey } from "./lineage.js";
import { isFinal, Queue } from "./queue.js";

export class Records {
  /**
   * `consent()` is true, false, or null while the visitor has not answered. `report(event)` hears of a job that was
   * `stored`, `refused` or is waiting to `ask`, and of the end of each `round`.
   */
  constructor({ storage, ask, consent, report }) {
    this.ask = ask;
    this.consent = consent;
    this.report = report;
    this.queue = new Queue(
      storage,
      "records",
      (job) => this.#deliver(job),
      () => report({ kind: "round" }),
    );
  }

  /** Queues `body` for the route, with a `key` and `consent` added. Returns the key. `from` is the open draft. */
  add(route, body, from) {
    const id = newKey();
    if (this.consent() === false) return id;
    this.queue.add({ id, number: 1, time: Date.now(), route, body, draft: from.key, sitting: from.sitting });
    this.queue.send();
    return id;
  }

  /** What a visitor did in a draft that they deleted before agreeing is never sent. A copy's key names its sitting. */
  async draftDeleted(key) {
    if (!this.consent()) await this.queue.drop((job) => job.draft === key || key.startsWith(job.sitting));
  }

  async #deliver(job) {
    if (this.consent() === null) this.report({ kind: "ask" });
    if (!this.consent()) return this.consent() === false;
    try {
      await this.ask(job.route, { ...job.body, key: job.id, consent: true });
      this.report({ kind: "stored", job });
    } catch (error) {
      if (!isFinal(error)) throw error;
      if (error.code !== "deleted") this.report({ kind: "refused", job, error });
    }
    return true;
  }
}
