/** A seeded source of choices (mulberry32), so that a failure can be replayed. */
export function seeded(seed) {
  let state = seed;
  const next = () => {
    state = (state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(state ^ (state >>> 15), state | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  };
  const below = (count) => Math.floor(next() * count);
  const shuffled = (items) =>
    items
      .map((item) => [next(), item])
      .sort(([a], [b]) => a - b)
      .map(([, item]) => item);
  return {
    below,
    shuffled,
    chance: (probability) => next() < probability,
    pick: (items) => items[below(items.length)],
    some: (items, probability) => items.filter(() => next() < probability),
    times: (count, make) => Array.from({ length: count }, (_, i) => make(i)),
  };
}
