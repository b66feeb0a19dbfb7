// The page's saving code against the real store. `RUNS=200 node --test tests/web/saving.test.js` runs many more seeds.

import assert from "node:assert/strict";
import { after, test } from "node:test";

import { randomRun } from "./keeping/random-run.js";
import { startStore, Tab, World } from "./keeping/world.js";

const RUNS = Number(process.env.RUNS ?? 6);
const store = startStore();
after(store.stop);

for (const isPublic of [false, true]) {
  const where = isPublic ? "in the browser" : "on the server";

  /** Runs a test with two tabs that show one saved draft, which was opened from a file. */
  const withTabs = (name, body) =>
    test(`${name}, ${where}`, async () => {
      const world = new World(store, isPublic);
      const [one, two] = [new Tab(world), new Tab(world)];
      const file = { name: "Tale", text: "Once.", state: { file: "docx" }, original: btoa("file") };
      await world.finish(one.saver.switchTo(() => file));
      await world.finish(two.load());
      await body(world, one, two, one.saver.open.key);
    });
  const summary = async (world) => (await world.drafts()).map(({ name, text }) => `${name}: ${text}`).sort();

  test(`random work in two tabs loses and doubles nothing, ${where}`, async (context) => {
    const tally = {};
    for (let seed = 1; seed <= RUNS; seed++) {
      await randomRun(store, seed, isPublic, tally).catch((error) => {
        throw new Error(`Seed ${seed}: ${error.message}`, { cause: error });
      });
    }
    context.diagnostic(`${RUNS} runs: ${JSON.stringify(tally)}`);
    for (const event of ["claims of Saved", "lost answers", "tabs that made a copy"]) assert.ok(tally[event], event);
  });

  withTabs("settings and a name from a tab that is behind are kept in a copy", async (world, one, two) => {
    one.type("text", " More.");
    await world.finish(one.send());
    two.type("note", "Leeds");
    two.type("name", " 2");
    await world.finish(two.send());
    assert.deepEqual(await summary(world), ["Tale 2 (copy): Once.", "Tale: Once. More."]);
    const copy = await world.shelf.get(two.saver.open.key);
    assert.deepEqual([copy.state.note, copy.has_file, two.shown.name], ["Leeds", true, "Tale 2 (copy)"]);
  });

  withTabs("an unsent draft with another's text overwrites nothing, and is made once", async (world, one, two) => {
    await world.finish(one.saver.switchTo(() => ({})));
    one.type("text", "Once.");
    one.send();
    await world.outage();
    assert.equal(one.saver.status, "failed");
    one.type("name", "Other");
    one.type("text", " Again.");
    one.close();
    await world.finish(Promise.all([two.send(), new Tab(world).load(), new Tab(world).load()]));
    assert.deepEqual(await summary(world), ["Other: Once. Again.", "Tale: Once."]);
  });

  withTabs("a tab that opens unsent work follows it, and makes no copy", async (world, one) => {
    one.type("text", " More.");
    one.send();
    await world.outage();
    const three = new Tab(world);
    three.load();
    await world.outage();
    one.type("text", " Again.");
    one.send();
    await world.outage();
    await world.finish(three.send());
    assert.deepEqual([three.saver.status, three.shown.text], ["saved", "Once. More. Again."]);
    assert.deepEqual(await summary(world), ["Tale: Once. More. Again."]);
  });

  withTabs("a tab learns that its draft is in the bin, and keeps the file", async (world, one, two, key) => {
    await world.finish(one.saver.remove(key));
    await world.finish(two.saver.catchUp());
    assert.deepEqual([one.saver.status, two.saver.status, two.heard("gone")], ["empty", "binned", true]);
    two.type("text", " More.");
    await world.finish(two.send());
    assert.ok(two.heard("revived"));
    assert.equal(await world.finish(two.saver.original()), btoa("file"));
  });

  withTabs("a draft that was deleted for good stops promising its file", async (world, one, two, key) => {
    await world.finish(one.saver.remove(key, true));
    assert.deepEqual(await world.drafts(), []);
    two.type("text", " More.");
    await world.finish(two.send());
    assert.deepEqual([two.heard("lost-file"), two.saver.open.file], [true, null]);
    assert.deepEqual(await summary(world), ["Tale: Once. More."]);
  });

  withTabs("restoring a version keeps the file, and what it replaces", async (world, one, two, key) => {
    two.type("text", " More.");
    await world.finish(two.send());
    await world.finish(one.saver.restore(key, (await world.shelf.versions(key))[0].revision));
    assert.deepEqual([await summary(world), one.saver.open.file], [["Tale: Once."], "docx"]);
    const [newest] = await world.shelf.versions(key);
    assert.equal((await world.shelf.version(key, newest.revision)).text, "Once. More.");
  });

  withTabs("versions are thinned to fifty, of which the first stays", async (world, _, __, key) => {
    let { lineage } = await world.shelf.get(key);
    for (let number = 0; number < 55; number++) {
      lineage = [[`sitting${number}`, 1], lineage[0]];
      await world.shelf.save({ key, lineage, name: "Tale", text: `${number}`, state: {} });
    }
    const revisions = (await world.shelf.versions(key)).map((version) => version.revision);
    assert.deepEqual([revisions.length, revisions[0], revisions[9], revisions.at(-1)], [50, 55, 46, 1]);
  });

  withTabs("an accept in a draft that is deleted before consent is never sent", async (world, one, two, key) => {
    world.consent = null;
    one.accept("private");
    await world.finish(one.send());
    await world.finish(two.saver.remove(key));
    two.accept("shared");
    await world.finish(two.send());
    assert.deepEqual([two.heard("ask"), await world.server("fills")], [true, []]);
    world.consent = true;
    await world.finish(Promise.all([one.send(), two.send()]));
    assert.deepEqual(await world.server("fills"), ["shared"]);
  });
}

test("a draft that the server refuses stays in the browser, and holds up no other", async () => {
  const world = new World(store, false);
  const tab = new Tab(world);
  tab.type("text", "Half a pair: \ud83d");
  await world.finish(tab.send());
  const { key } = tab.saver.open;
  assert.equal(tab.saver.status, "failed");
  assert.match(tab.saver.problem.message, /broken character/);
  await world.finish(tab.saver.switchTo(() => ({ text: "Sound." })));
  assert.equal(tab.saver.status, "saved");
  tab.close();

  const next = new Tab(world);
  await world.finish(next.load(key));
  next.shown.text = next.shown.text.slice(0, -3);
  await world.finish(next.send());
  assert.deepEqual((await world.drafts()).map((draft) => draft.text).sort(), ["Half a pair", "Sound."]);
  assert.deepEqual(await next.saver.queue.jobs(), []);
});

test("a tab that is ahead of a restored database keeps its text as a copy", async () => {
  const world = new World(store, false);
  const tab = new Tab(world);
  tab.type("text", "Once.");
  await world.finish(tab.send());
  const [earlier] = await world.drafts();
  tab.type("text", " More.");
  await world.finish(tab.send());
  await world.shelf.remove(earlier.key);
  await world.shelf.save(earlier);
  await world.finish(tab.saver.catchUp());
  assert.deepEqual((await world.drafts()).map((draft) => draft.text).sort(), ["Once.", "Once. More."]);
});

test("without IndexedDB, unsent work outlasts the page in localStorage", async () => {
  const world = new World(store, false);
  globalThis.indexedDB = undefined;
  const tab = new Tab(world);
  tab.accept("kept");
  tab.send();
  await world.outage();
  assert.deepEqual([tab.saver.status, tab.saver.queue.full], ["failed", false]);
  tab.close(true);
  await world.finish(new Tab(world).load());
  assert.deepEqual([(await world.drafts())[0].text, await world.server("fills")], [" kept", ["kept"]]);
  assert.deepEqual(Object.keys(localStorage), []);
});
