/** A seeded source of choices for property tests (the Park–Miller generator). */
export function chooser(seed) {
  let state = seed * 7919 + 1;
  const below = (count) => (state = (state * 48271) % 2147483647) % count;
  const pick = (list) => list[below(list.length)];
  const span = (text, longest = 6) => {
    const start = below(text.length + 1);
    return { start, end: Math.min(start + below(2) * below(longest), text.length) };
  };
  return { below, pick, span };
}
