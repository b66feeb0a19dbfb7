// Which of the shaded sentences differ from most of the others.

const has = ({ relevance }) => relevance >= 0.5;

/** Says whether most sentences have the attribute, and gives the set of those that go the other way. */
export function driftOf(shades) {
  const mostHave = 2 * shades.filter(has).length >= shades.length;
  return { mostHave, drifting: new Set(shades.filter((shade) => has(shade) !== mostHave)) };
}
