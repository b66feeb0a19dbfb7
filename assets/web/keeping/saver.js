// Keeps the open draft saved, and moves between drafts. It knows nothing of the page's elements or of timers.

import { copyName, deliver, unlessDeleted, written } from "./delivery.js";
import { extended, includes, newKey } from "./lineage.js";
import { Queue } from "./queue.js";

const asJob = (draft) => ({ id: draft.lineage[0][0], number: draft.lineage[0][1], time: Date.now(), draft });

/** The draft that a job would save, in the shape that the shelf gives. */
const asDraft = (job) => ({ ...job.draft, updated_at: new Date(job.time).toISOString(), binned_at: null, job });

export class Saver {
  /** Whether the page may hold a change that has not been queued. */
  touched = false;
  /** Whether catching up had to be put off. */
  #behind = false;

  /**
   * `page.contents()` gives `{name, text, state}`, `page.show(draft)` and `page.rename(name)` change them, and
   * `page.isEmpty()` says that nothing has been written. `report(event)` hears of each `change` to the status, and of
   * a draft that was `stored`, `copied`, `revived`, `updated` from elsewhere, `gone`, or has `lost-file`.
   */
  constructor({ storage, shelf, records, page, report }) {
    this.shelf = shelf;
    this.records = records;
    this.page = page;
    this.report = report;
    this.queue = new Queue(
      storage,
      "drafts",
      (job) => this.#deliver(job),
      () => {
        report({ kind: "change" });
        if (this.#behind && !this.queue.failure) this.catchUp();
      },
    );
    this.open = this.#sitting({});
  }

  /** One of "empty", "saving", "failed", "saved", "binned" and "deleted". */
  get status() {
    const { job, gone, lineage } = this.open;
    if (job) return this.problem ? "failed" : "saving";
    return this.touched ? "saving" : (gone ?? (lineage.length ? "saved" : "empty"));
  }

  /** Why the open draft, or one that was open earlier, is not saved. */
  get problem() {
    return (this.open.job && this.queue.refusal(this.open.job)) || this.queue.failure;
  }

  /** Queues what the page holds, if that has changed. */
  capture() {
    const { open } = this;
    this.touched = false;
    if (!open.lineage.length && !open.original && this.page.isEmpty()) return;
    const contents = this.page.contents();
    if (written(contents) === open.written) return;
    open.written = written(contents);
    open.lineage = extended(open.lineage, open.sitting);
    const state = { ...contents.state, file: open.file };
    open.job = asJob({ ...contents, state, key: open.key, lineage: open.lineage, original: open.original });
    this.queue.add(open.job, true);
    this.report({ kind: "change" });
  }

  save() {
    this.capture();
    return this.queue.send();
  }

  /** Opens what `choose` gives: a draft from `read`, or the contents of a new one, with its `original` if any. */
  async switchTo(choose) {
    await this.settle();
    const next = await choose();
    this.capture();
    if (next.key !== this.open.key) this.#show(next);
    this.queue.send();
  }

  /** Opens the draft with this key, or else the one saved last. */
  async resume(key) {
    const drafts = (await this.list()).filter((draft) => !draft.binned_at);
    const chosen = drafts.find((draft) => draft.key === key) ?? drafts[0];
    this.#show(chosen ? await this.read(chosen.key) : {});
  }

  /** A draft as the writer last left it, even if that has not reached the shelf. */
  async read(key) {
    const job = (await this.queue.jobs()).findLast((each) => each.draft.key === key);
    return job ? asDraft(job) : this.shelf.get(key);
  }

  /** Every draft, newest first. One that is waiting has its `job`. Without the shelf, only those are listed. */
  async list() {
    const waiting = (await this.queue.jobs()).map(asDraft);
    const shelved = await this.shelf.list().catch((error) => {
      if (!waiting.length) throw error;
      return [];
    });
    const drafts = [...new Map([...shelved, ...waiting].map((draft) => [draft.key, draft])).values()];
    return drafts.sort((one, other) => Date.parse(other.updated_at) - Date.parse(one.updated_at));
  }

  /** The file that the open draft came from, in base64, or null. */
  async original() {
    const { original, file, key } = this.open;
    return original ?? (file && this.shelf.original(key).catch(unlessDeleted));
  }

  /** Moves a draft to the bin, with all that was written in it, or deletes it for good. */
  async remove(key, forGood = false) {
    await this.save();
    const waiting = (await this.queue.jobs()).filter((job) => job.draft.key === key);
    if (!forGood && this.queue.failure && waiting.length) throw this.queue.failure;
    await (forGood ? this.shelf.remove(key) : this.shelf.bin(key)).catch(unlessDeleted);
    await this.queue.drop((job) => waiting.some(({ id, number }) => job.id === id && job.number <= number));
    await this.records.draftDeleted(key);
    this.capture();
    if (key === this.open.key) this.#show({});
    this.queue.forgive();
    this.queue.send();
  }

  /** Makes an earlier version the draft's newest. Since that begins a sitting, what it replaces becomes a version. */
  async restore(key, revision) {
    await this.settle();
    const [version, { lineage, has_file }] = await Promise.all([this.shelf.version(key, revision), this.read(key)]);
    this.capture();
    this.#show({ ...version, key, lineage, has_file });
    this.open.written = "";
    await this.save();
  }

  /** Shows what another tab has done to the open draft, as soon as nothing here is unsaved. It never fails. */
  async catchUp() {
    const { open } = this;
    const { lineage } = open;
    const idle = () => this.open === open && open.lineage === lineage && !open.job && !this.touched;
    this.#behind = !idle();
    if (!lineage.length || this.#behind) return;
    const answer = this.shelf.get(open.key).catch(unlessDeleted);
    const held = await answer.catch(() => undefined);
    if (held === undefined || !idle()) return void (this.#behind = true);
    const [was, gone] = [open.gone, held ? held.binned_at && "binned" : "deleted"];
    open.gone = gone;
    if (gone && gone !== was) this.report({ kind: "gone" });
    if (!held) this.#loseFile();
    else if (!includes(lineage, held.lineage[0])) this.#update(held);
    else if (!includes(held.lineage, lineage[0])) {
      // The shelf has gone back to a backup. A lineage that builds on nothing makes this tab's text a copy.
      const sitting = newKey();
      Object.assign(open, { sitting, lineage: extended([], sitting), written: "" });
      await this.save();
    }
    this.report({ kind: "change" });
  }

  #update(held) {
    const before = this.open.written;
    this.#show(held);
    if (this.open.written !== before) this.report({ kind: "updated" });
  }

  /** Gives the open draft a chance to reach the shelf, unless that is known to be away. */
  async settle() {
    this.capture();
    if (!this.queue.failure) await this.queue.send();
  }

  #sitting({
    key = newKey(),
    lineage = [],
    state = null,
    original = null,
    has_file = true,
    job = null,
    binned_at = null,
  }) {
    const file = (has_file && state?.file) || null;
    return { key, lineage, original, file, job, gone: binned_at ? "binned" : null, sitting: newKey(), written: "" };
  }

  #show(draft) {
    this.open = this.#sitting(draft);
    this.page.show(draft);
    this.touched = false;
    if (draft.job) this.queue.add(draft.job, true);
    if (draft.lineage) this.open.written = written(this.page.contents());
    else this.capture();
    this.report({ kind: "change" });
  }

  #loseFile() {
    if (this.open.file) this.report({ kind: "lost-file" });
    this.open.file = null;
  }

  async #deliver(job) {
    const { draft } = job;
    const { key, has_file, revived } = await deliver(this.shelf, draft);
    // An earlier sitting's save that this one builds on needs no sending, and might be refused.
    await this.queue.drop((each) => each.draft.key === draft.key && includes(draft.lineage, each.draft.lineage[0]));
    this.report({ kind: "stored" });
    const { open } = this;
    const isOpen = draft.key === open.key && includes(open.lineage, draft.lineage[0]);
    if (isOpen) {
      if (includes(draft.lineage, open.lineage[0])) Object.assign(open, { job: null, gone: null });
      if (has_file) open.original = null;
      else if (!open.original) this.#loseFile();
      if (revived) this.report({ kind: "revived" });
    }
    // This tab opened a waiting save, and the tab that it came from has since sent a later one in its place.
    if (!isOpen && open.job && draft.key === open.key && includes(draft.lineage, open.lineage[0])) {
      Object.assign(open, { job: null, key });
      this.#behind = true;
    }
    if (key === draft.key || (!isOpen && key === open.key)) return true;
    if (isOpen) {
      open.key = key;
      this.page.rename(copyName(this.page.contents().name));
      this.save();
    }
    this.report({ kind: "copied", name: draft.name, isOpen });
    return true;
  }
}
