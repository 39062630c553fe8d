import { MOST_RETENTION_SECONDS } from '../fixes/queue.ts';
import { proposeRetention } from '../guard/actions/set-retention.ts';
import { type GuardedOptions, runOnQueue } from './guard.ts';
import { wholeSeconds } from './whole-seconds.ts';

export function run([queue = '', ...typed]: string[], options: GuardedOptions): Promise<number> {
  const seconds = wholeSeconds(typed, 'retention', MOST_RETENTION_SECONDS);
  return runOnQueue(queue, options, (snapshot) => proposeRetention(snapshot, seconds));
}
