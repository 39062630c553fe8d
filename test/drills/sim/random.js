/** Seeded random numbers: the same seed text always gives the same world. */
export function createRandom(seedText) {
  let state = 2166136261;
  for (const char of seedText) state = Math.imul(state ^ char.codePointAt(0), 16777619);

  const next = () => {
    state = (Math.imul(state, 1664525) + 1013904223) | 0;
    let mixed = Math.imul(state ^ (state >>> 16), 0x45d9f3b);
    mixed = Math.imul(mixed ^ (mixed >>> 16), 0x45d9f3b);
    return (((mixed ^ (mixed >>> 16)) >>> 0) + 0.5) / 2 ** 32;
  };
  const between = (low, high) => low + next() * (high - low);
  const normal = () => Math.sqrt(-2 * Math.log(next())) * Math.cos(2 * Math.PI * next());

  return {
    between,
    normal,
    int: (low, high) => Math.floor(between(low, high + 1)),
    pick: (options) => options[Math.floor(next() * options.length)],
    chance: (probability) => next() < probability,
    gap: (perSecond) => -Math.log(next()) / perSecond,
    /** A sampler of log-normal values, the usual shape of processing times. */
    around:
      (median, spread = 0.3) =>
      () =>
        median * Math.exp(spread * normal()),
  };
}
