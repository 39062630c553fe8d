import { dataOf } from '../../evidence/snapshot/part.ts';
import { sum } from '../stats/series.ts';
import { defineSignal } from './define.ts';
import { LAMBDAS, type Lambda } from './lambdas.ts';

/** Lambda keeps this much of an account's concurrency unreserved. */
export const MIN_UNRESERVED = 100;

/** How much concurrency a function could be given. */
export interface Room {
  /** The sum of its other mappings' maximum concurrency, on any alias that could be seen. */
  otherCaps: number;
  /** The most that it could reserve, and that it could run with no reservation. Absent when the pool is unknown. */
  reservable: number | undefined;
  unreserved: number | undefined;
}

export const POOL = defineSignal({
  name: 'roomOf',
  about: "what the account's concurrency leaves for each function",
  needs: [LAMBDAS],
  uses: ['accountPool', 'poolMappings'],
  read:
    ({ snapshot }) =>
    ({ uuid, name, otherCaps, function: settings }: Lambda): Room => {
      const pool = dataOf(snapshot.pool);
      const reserved = settings?.reservedConcurrency ?? 0;
      const others = dataOf(snapshot.poolMappings)?.filter((each) => each.functionName === name && each.uuid !== uuid);
      return {
        otherCaps: others ? sum(others, ({ maximumConcurrency }) => maximumConcurrency ?? 0) : otherCaps,
        reservable: pool && reserved + Math.max(0, pool.unreserved - MIN_UNRESERVED),
        unreserved: pool && reserved + pool.unreserved,
      };
    },
});
