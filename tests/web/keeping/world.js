// A browser with tabs that run the page's real saving code, and a network to the real store that a test controls.

import "fake-indexeddb/auto";

import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";

import { IDBFactory } from "fake-indexeddb";

import { queueEarlierWork } from "../../../assets/web/keeping/earlier.js";
import { queueStorage } from "../../../assets/web/keeping/queue.js";
import { Records } from "../../../assets/web/keeping/records.js";
import { Saver } from "../../../assets/web/keeping/saver.js";
import { browserShelf } from "../../../assets/web/keeping/shelf-browser.js";
import { serverShelf } from "../../../assets/web/keeping/shelf-server.js";
import { Refusal } from "../../../assets/web/wire.js";

const never = () => new Promise(() => {});
const tick = () => new Promise(setImmediate);

export function startStore() {
  const cwd = fileURLToPath(new URL("../../..", import.meta.url));
  const child = spawn(".venv/bin/python", ["-m", "tests.web.keeping.bridge"], { cwd, stdio: ["pipe", "pipe", 2] });
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  let writers = 0;
  return {
    /** A function that calls routes as a new writer. */
    newWriter() {
      const writer = `writer ${++writers}`;
      return async (route, body = {}) => {
        child.stdin.write(`${JSON.stringify([writer, route, body])}\n`);
        const reply = JSON.parse((await lines.next()).value);
        if (reply.error) throw new Refusal(reply.error, 400, reply);
        return reply.value;
      };
    },
    stop: () => child.stdin.end(),
  };
}

class Storage {
  getItem(key) {
    return this[key] ?? null;
  }
  setItem(key, value) {
    this[key] = value;
  }
  removeItem(key) {
    delete this[key];
  }
}

export class World {
  /** Calls that are on their way, as `{run, resolve, reject, remote}`. */
  calls = [];
  consent = true;
  #busy = 0;

  /** With `isPublic`, drafts are kept in the browser. */
  constructor(store, isPublic) {
    Object.assign(globalThis, { indexedDB: new IDBFactory(), localStorage: new Storage() });
    this.isPublic = isPublic;
    this.server = store.newWriter();
    this.shelf = isPublic ? browserShelf() : serverShelf(this.server);
  }

  /** Wraps a function so that each call waits in `calls` until the test lets it through. */
  held(tab, action, remote) {
    return (...values) =>
      new Promise((resolve, reject) => {
        const alive = (settle) => (value) => tab.closed || settle(value);
        const run = () => action(...values);
        if (!tab.closed) this.calls.push({ run, resolve: alive(resolve), reject: alive(reject), remote });
      });
  }

  /** A transaction takes a moment, so a tab can close before it has begun. */
  storageFor(tab) {
    const storage = queueStorage("scope");
    const transact = async (work) => {
      this.#busy++;
      await tick();
      const result = tab.closed ? Promise.resolve() : storage.transact(work);
      await result.finally(() => this.#busy--).catch(() => {});
      return tab.closed ? never() : result;
    };
    return { ...storage, transact };
  }

  /** Lets the tabs run until each is waiting for a call. */
  async quiet() {
    do await tick();
    while (this.#busy);
  }

  /** Lets every call through, and answers with what `work` gives. */
  async finish(work = undefined) {
    work?.catch(() => {});
    for (await this.quiet(); this.calls.length; await this.quiet()) {
      const call = this.calls.shift();
      await call.run().then(call.resolve, call.reject);
    }
    return work;
  }

  /** Fails every call, as a server that is down does. */
  async outage() {
    for (await this.quiet(); this.calls.length; await this.quiet()) this.calls.shift().reject(new Refusal("Down."));
  }

  async drafts() {
    const drafts = [];
    for (const { key } of await this.shelf.list()) drafts.push(await this.shelf.get(key));
    return drafts;
  }
}

export class Tab {
  closed = false;
  events = [];
  shown = { name: "", text: "", note: "" };
  /** Called before what the tab shows is replaced. */
  onleave = () => {};

  constructor(world) {
    const ask = world.held(this, world.server, true);
    const local = Object.entries(world.shelf).map(([name, method]) => [name, world.held(this, method, false)]);
    const shelf = world.isPublic ? Object.fromEntries(local) : serverShelf(ask);
    const [storage, report] = [world.storageFor(this), (event) => this.events.push(event)];
    const page = {
      contents: () => ({
        name: this.shown.name || "Untitled",
        text: this.shown.text,
        state: { note: this.shown.note },
      }),
      isEmpty: () => !Object.values(this.shown).some(Boolean),
      rename: (name) => (this.shown.name = name),
      show: ({ name = "", text = "", state = {} }) => {
        this.onleave();
        this.shown = { name, text, note: state.note ?? "" };
      },
    };
    this.records = new Records({ storage, ask, consent: () => world.consent, report });
    this.saver = new Saver({ storage, shelf, records: this.records, page, report });
  }

  /** Does what autosave.js does when the page has loaded. */
  async load(key) {
    try {
      await queueEarlierWork(this.saver.queue, "scope");
      await this.saver.resume(key);
    } finally {
      this.send().then(() => this.saver.catchUp());
    }
  }

  /** `field` is "name", "text" or "note". */
  type(field, words) {
    this.shown[field] += words;
    this.saver.touched = true;
  }

  accept(fill) {
    this.type("text", ` ${fill}`);
    return this.records.add("accept", { draft: "It was ___.", fills: [fill], source: "edited" }, this.saver.open);
  }

  send() {
    this.records.queue.send();
    return this.saver.save();
  }

  /** A crash gives the page no last moment. */
  close(crash = false) {
    if (!crash) {
      this.saver.capture();
      for (const { queue } of [this.saver, this.records]) queue.rescue();
    }
    this.closed = true;
  }

  heard(kind) {
    return this.events.some((event) => event.kind === kind);
  }
}
