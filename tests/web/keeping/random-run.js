// One seeded run of a writer at two tabs, on a network that loses and delays calls and answers.
//
// Each change adds a word of its own to the text, the note or the name, so nothing is ever removed on purpose, and a
// state is "found" if one stored draft has all of its words. Earlier versions do not count.

import assert from "node:assert/strict";

import { Refusal } from "../../../assets/web/wire.js";
import { Tab, World } from "./world.js";

const STEPS = 120;
const FILE = btoa("a file");

const wordsOf = ({ name, text, note }) => `${name} ${text} ${note}`.match(/w\d+/g) ?? [];
const storedWords = ({ name, text, state }) => wordsOf({ name, text, note: state.note });
const holds = (draft, words) => words.every((word) => storedWords(draft).includes(word));

function generator(seed) {
  let state = Math.imul(seed, 0x9e3779b1) >>> 0 || 1;
  return (limit) => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return (state >>> 0) % limit;
  };
}

/** `tally` counts what happened, across runs. */
export async function randomRun(store, seed, isPublic, tally) {
  const [world, below] = [new World(store, isPublic), generator(seed)];
  const count = (what) => (tally[what] = (tally[what] ?? 0) + 1);
  const pick = (items) => items[below(items.length)];
  const promised = { states: [], fills: [] };
  const [fileWords, late] = [[], []];
  let [words, down] = [0, false];
  const word = () => `w${++words}`;

  /** Runs something that the writer waits for. It may fail, as it does in an outage. */
  function begin(tab, work) {
    tab.busy = true;
    work
      .catch((error) => assert.ok(error instanceof Refusal, error))
      .finally(() => Object.assign(tab, { busy: false, loaded: true }));
  }

  function openTab(key) {
    const tab = Object.assign(new Tab(world), { states: [], fills: new Map() });
    tab.onleave = () => tab.states.push(wordsOf(tab.shown));
    begin(tab, tab.load(key));
    return tab;
  }

  /** After a crash, only what was called saved is owed. Otherwise everything is. */
  function closeTab(tab, crash) {
    if (tab.loaded) tab.close(crash);
    tab.closed = true;
    const stored = tab.events.filter(({ kind, job }) => kind === "stored" && job).map(({ job }) => job.body.fills[0]);
    promised.fills.push(...(crash ? stored : tab.fills.values()));
    if (!crash) promised.states.push(...tab.states, wordsOf(tab.shown));
    if (tab.heard("copied")) count("tabs that made a copy");
  }

  const withDraft = (tab, action) => tab.saver.list().then((drafts) => drafts.length && action(pick(drafts).key));
  const type = (field) => (tab) => tab.type(field, ` ${word()}`);
  const reopen = (crash) => (tab) => (closeTab(tab, crash), (tabs[tabs.indexOf(tab)] = openTab(tab.saver.open.key)));
  const actions = [
    [10, "typing", type("text")],
    [3, "settings", type("note")],
    [2, "renames", type("name")],
    [4, "accepts", (tab, fill = word()) => tab.fills.set(tab.accept(fill), fill)],
    [12, "pauses", (tab) => tab.send()],
    [4, "focuses", (tab) => tab.saver.catchUp()],
    [
      1,
      "new drafts",
      (tab) =>
        begin(
          tab,
          tab.saver.switchTo(() => ({})),
        ),
    ],
    [1, "files", (tab) => begin(tab, tab.saver.switchTo(openedFile))],
    [
      2,
      "openings",
      (tab) =>
        begin(
          tab,
          withDraft(tab, (key) => tab.saver.switchTo(() => tab.saver.read(key))),
        ),
    ],
    [
      2,
      "deletes",
      (tab) =>
        begin(
          tab,
          withDraft(tab, (key) => tab.saver.remove(key)),
        ),
    ],
    [2, "reloads", reopen(false)],
    [1, "crashes", reopen(true)],
  ].flatMap(([weight, ...action]) => Array(weight).fill(action));

  function openedFile() {
    fileWords.push(word());
    return { name: "File", text: fileWords.at(-1), state: { file: "txt" }, original: FILE };
  }

  async function network() {
    await world.quiet();
    if (!below(down ? 10 : 40) && (down = !down)) count("outages");
    if (late.length && !down && !below(4))
      await late
        .splice(below(late.length), 1)[0]()
        .catch(() => {});
    const [call] = world.calls.splice(below(world.calls.length || 1), 1);
    if (!call) return;
    const fate = !call.remote ? "" : down ? "refused calls" : (["lost answers", "late calls"][below(12)] ?? "");
    if (!fate) return call.run().then(call.resolve, call.reject);
    count(fate);
    if (fate === "lost answers") await call.run().catch(() => {});
    if (fate === "late calls") late.push(call.run);
    call.reject(new Refusal("Down."));
  }

  /** "Saved" must be true at the moment that it shows, and not only in the end. */
  async function checkClaim(tab) {
    const { status, open } = tab.saver;
    if (status !== "saved" || tab.claimed === open.lineage) return;
    const claimed = wordsOf(tab.shown);
    tab.claimed = open.lineage;
    promised.states.push(claimed);
    count("claims of Saved");
    assert.ok(holds(await world.shelf.get(open.key), claimed), `"Saved" was shown too early for ${claimed}`);
  }

  const tabs = [openTab(), openTab()];
  for (let step = 0; step < STEPS; step++) {
    const [tab, [name, action]] = [pick(tabs), pick(actions)];
    const waits = ["new drafts", "files", "openings", "deletes"].includes(name);
    if (tab.loaded && !(waits && tab.busy)) {
      action(tab);
      count(name);
    }
    if (!below(4)) continue; // The next action comes before the browser has stored anything.
    for (let calls = below(3); calls > 0; calls--) await network();
    await world.quiet();
    for (const each of tabs) await checkClaim(each);
  }

  if (below(2)) {
    await world.finish();
    await world.finish(Promise.all(tabs.map((tab) => tab.send())));
    for (const tab of tabs) assert.ok(!["saving", "failed"].includes(tab.saver.status), "a tab never got to Saved");
  }

  // Both tabs are closed, perhaps in an outage. A new one must finish their work, even if old calls arrive after it.
  for (const tab of tabs) closeTab(tab, false);
  const last = new Tab(world);
  await world.finish(last.load());
  for (const run of late) await run().catch(() => {});
  assert.deepEqual([await last.saver.queue.jobs(), await last.records.queue.jobs()], [[], []]);

  const [drafts, fills] = [await world.drafts(), await world.server("fills")];
  for (const state of promised.states.filter((each) => each.length)) {
    assert.ok(
      drafts.some((draft) => holds(draft, state)),
      `no draft holds ${state}`,
    );
  }
  for (const draft of drafts.filter((each) => fileWords.some((first) => holds(each, [first])))) {
    assert.equal(await world.shelf.original(draft.key), FILE);
  }
  assert.deepEqual(
    promised.fills.filter((fill) => !fills.includes(fill)),
    [],
    "accepts are missing",
  );
  assert.equal(new Set(fills).size, fills.length, "an accept is doubled");
  assert.equal(new Set(drafts.map((draft) => `${storedWords(draft)}`)).size, drafts.length, "a draft is doubled");
}
