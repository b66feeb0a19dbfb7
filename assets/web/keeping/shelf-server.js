// The shelf is where drafts are kept. This one is the server's database, and shelf-browser.js has the same methods.
//
// A draft is `{key, name, text, state, lineage, updated_at, binned_at, has_file}`. An `original` is the file that it
// was opened from, in base64. A method fails with the code "deleted" if there is no draft with that key.

export const serverShelf = (ask) => ({
  /** Every draft, those in the bin too, without its text and state. */
  list: () => ask("drafts/list", {}),
  get: (key) => ask("drafts/get", { key }),
  /** Answers `{has_file, revived}`, or `{conflict}` with the stored draft if that has changes which this one lacks. */
  save: ({ key, lineage, name, text, state, original }) =>
    ask("drafts/save", { key, lineage, name, text, state, original }),
  original: (key) => ask("drafts/original", { key }),
  /** The earlier versions, newest first, as `{revision, name, words, updated_at}`. */
  versions: (key) => ask("drafts/versions", { key }),
  version: (key, revision) => ask("drafts/version", { key, revision }),
  bin: (key) => ask("drafts/bin", { key }),
  unbin: (key) => ask("drafts/unbin", { key }),
  /** Deletes the draft for good. */
  remove: (key) => ask("drafts/delete", { key }),
});
