import { list } from '../../output/words.ts';
import type { Gap } from '../signals/define.ts';
import { NOT_NEEDED } from '../signals/readings.ts';
import { SIGNALS, type Signals } from '../signals/signals.ts';
import type { Run } from './observe.ts';
import type { Unchecked } from './types.ts';

/** All the evidence that was asked for and is missing. */
export function gapsOf({ read }: Signals, runs: Run[]): Gap[] {
  const all = [...[...SIGNALS.values()].map(read), ...runs].flatMap(({ gaps }) => gaps);
  return [...new Set(all)].filter(({ missing }) => missing !== NOT_NEEDED);
}

export const describeGaps = (gaps: Gap[]): string =>
  `${list([...new Set(gaps.map(({ label }) => label))])} (${gaps[0]?.missing.reason})`;

/** One entry for each reason, with what it hid and the rules that therefore could not tell. */
export function uncheckedOf(gaps: Gap[], runs: Run[]): Unchecked[] {
  return [...new Set(gaps.map(({ missing }) => missing.reason))].map((reason) => {
    const isIt = ({ missing }: Gap) => missing.reason === reason;
    return {
      rules: runs.flatMap((run) => (!run.seen && run.gaps.some(isIt) ? run.rule.id : [])),
      reason: describeGaps(gaps.filter(isIt)),
    };
  });
}
