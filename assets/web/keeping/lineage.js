// A lineage says which saves a draft's contents build on. core/store/drafts.py defines it.

const LONGEST = 30;

export const newKey = () => [...crypto.getRandomValues(new Uint32Array(4))].map((part) => part.toString(36)).join("_");

/** Whether the lineage builds on a save, which is `[sitting, number]`. */
export const includes = (lineage, [sitting, number]) =>
  lineage.some((step) => step[0] === sitting && step[1] >= number);

/** The lineage of the sitting's next save. */
export function extended(lineage, sitting) {
  const [last, ...earlier] = lineage;
  return last?.[0] === sitting ? [[sitting, last[1] + 1], ...earlier] : [[sitting, 1], ...lineage].slice(0, LONGEST);
}

/** The sitting in which `ours` parted from `theirs`. */
export function parting(ours, theirs) {
  const shared = ours.findIndex((step) => includes(theirs, step));
  return ours.at(shared > 0 ? shared - 1 : -1)[0];
}

/** The lineage of a draft that was stored before there were lineages, when it had only a revision. */
export const fromRevision = (revision) => [["first", revision]];
