import { isHealthy, judge, unfounded } from './judge.js';

/** Runs `trial(name, seed)` on every case and seed, prints each miss and the score, and says whether all were right. */
export async function scoreAll(names, seeds, trial) {
  const results = [];
  for (const name of names) {
    for (const seed of seeds) {
      const { report, expected, fault } = await trial(name, seed);
      const miss = fault ?? judge(report, expected);
      if (miss) console.log(`${name} --seed ${seed}: ${miss}`);
      const overconfident = unfounded(report?.findings ?? [], expected).some(
        ({ confidence }) => confidence === 'confirmed',
      );
      results.push({ miss, healthy: isHealthy(expected), overconfident });
    }
  }
  const tally = (healthy) => {
    const runs = results.filter((result) => result.healthy === healthy);
    return `${runs.filter(({ miss }) => !miss).length}/${runs.length} right`;
  };
  const overconfident = results.filter((result) => result.overconfident).length;
  console.log(`incidents ${tally(false)}, healthy ${tally(true)}, ${overconfident} wrong yet "confirmed"`);
  return results.every(({ miss }) => !miss);
}
