// The shelf of a public server's visitor, in their own browser. shelf-server.js describes the methods, and the rules
// are those of core/store/drafts.py and versions.py.

import { Refusal } from "../wire.js";
import { answer, transactor } from "./database.js";
import { fromRevision, includes } from "./lineage.js";

export const BIN_DAYS = 30;
const MOST_VERSIONS = 50;
const NEVER_THINNED = 10;
const VERSION_INTERVAL = 10 * 60_000;
const LARGE_CUT = 200;

/** Version 1 numbered the drafts. Each number becomes a key, as it does in the server's database. */
function upgrade(database, earlier, transaction) {
  if (earlier < 1) {
    database.createObjectStore("drafts", { keyPath: "id" });
    database.createObjectStore("originals");
  }
  database.createObjectStore("versions");
  const [drafts, originals] = ["drafts", "originals"].map((name) => transaction.objectStore(name));
  drafts.getAll().onsuccess = ({ target }) => {
    for (const draft of target.result) {
      const [id, lineage] = [String(draft.id), fromRevision(draft.revision)];
      drafts.delete(draft.id);
      drafts.put({ ...draft, id, lineage, created_at: draft.updated_at, binned_at: null, versions: [] });
      originals.get(draft.id).onsuccess = (found) => {
        if (found.target.result) originals.put(found.target.result, id);
        originals.delete(draft.id);
      };
    }
  };
}

const now = () => new Date().toISOString();
const age = (time) => Date.now() - Date.parse(time);
const info = ({ id, name, lineage, updated_at, binned_at }) => ({ key: id, name, lineage, updated_at, binned_at });
const hasFile = async ({ originals }, key) => (await answer(originals.count(key))) > 0;

async function whole(stores, row) {
  return { ...info(row), text: row.text, state: row.state, has_file: await hasFile(stores, row.id) };
}

function present(found, what) {
  if (!found) throw new Refusal(`That ${what} has been deleted.`, 400, { code: "deleted" });
  return found;
}

function erase({ drafts, originals, versions }, row) {
  drafts.delete(row.id);
  originals.delete(row.id);
  for (const { revision } of row.versions) versions.delete([row.id, revision]);
}

/** Keeps the revision that `coming` is about to replace, if a writer is likely to want it back. */
function keepIfDue({ versions }, row, coming) {
  const { id, revision, name, text, state, updated_at, versions: kept } = row;
  const overdue = age(kept[0]?.updated_at ?? row.created_at) >= VERSION_INTERVAL;
  const cut = text.length - coming.text.length >= Math.min(LARGE_CUT, Math.max(text.length >> 1, 20));
  if (!overdue && !cut && coming.lineage[0][0] === row.lineage[0][0]) return;
  versions.put({ name, text, state }, [id, revision]);
  kept.unshift({ revision, name, words: text.match(/\S+/g)?.length ?? 0, updated_at });
  if (kept.length <= MOST_VERSIONS) return;
  const ages = kept.map((each) => age(each.updated_at) + 1000);
  const gaps = ages.map((own, index) => (ages[index + 1] - ages[index - 1]) / own).slice(NEVER_THINNED, -1);
  const [dropped] = kept.splice(NEVER_THINNED + gaps.indexOf(Math.min(...gaps)), 1);
  versions.delete([id, dropped.revision]);
}

async function save(stores, coming) {
  const { key, lineage, name, text, state, original } = coming;
  const row = await answer(stores.drafts.get(key));
  const had = await hasFile(stores, key);
  if (row) {
    if (includes(row.lineage, lineage[0])) return { has_file: had, revived: false };
    if (!includes(lineage, row.lineage[0])) return { conflict: await whole(stores, row) };
    keepIfDue(stores, row, coming);
  }
  const saved = { name, text, state, lineage, revision: (row?.revision ?? 0) + 1, updated_at: now(), binned_at: null };
  stores.drafts.put({ id: key, created_at: now(), versions: [], ...row, ...saved });
  if (original && !had) stores.originals.put(original, key);
  return { has_file: had || Boolean(original), revived: Boolean(row?.binned_at) };
}

async function list(stores) {
  const rows = await answer(stores.drafts.getAll());
  const expired = (row) => row.binned_at && age(row.binned_at) > BIN_DAYS * 86_400_000;
  for (const row of rows.filter(expired)) erase(stores, row);
  return rows.filter((row) => !expired(row)).map(info);
}

export function browserShelf() {
  const transact = transactor("inkfill", 2, upgrade);
  const withDraft = (key, work) =>
    transact(async (stores) => work(stores, present(await answer(stores.drafts.get(key)), "draft")));
  return {
    list: () => transact(list),
    get: (key) => withDraft(key, whole),
    save: (draft) => transact((stores) => save(stores, draft)),
    original: (key) => withDraft(key, async ({ originals }) => (await answer(originals.get(key))) ?? null),
    versions: (key) => withDraft(key, (_, row) => row.versions),
    version: (key, revision) =>
      transact(async ({ versions }) => present(await answer(versions.get([key, revision])), "version")),
    bin: (key) => withDraft(key, ({ drafts }, row) => drafts.put({ ...row, binned_at: row.binned_at ?? now() })),
    unbin: (key) => withDraft(key, ({ drafts }, row) => drafts.put({ ...row, binned_at: null })),
    remove: (key) => withDraft(key, erase),
  };
}
