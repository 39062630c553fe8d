import { MOST_VISIBILITY_SECONDS } from '../fixes/queue.ts';
import { proposeVisibility } from '../guard/actions/set-visibility.ts';
import { type GuardedOptions, runOnQueue } from './guard.ts';
import { wholeSeconds } from './whole-seconds.ts';

export function run([queue = '', ...typed]: string[], options: GuardedOptions & { processingTime?: number }) {
  const auto = typed.join(' ').trim().toLowerCase() === 'auto';
  const seconds = auto ? 'auto' : wholeSeconds(typed, 'visibility timeout', MOST_VISIBILITY_SECONDS);
  return runOnQueue(queue, options, (snapshot) =>
    proposeVisibility(snapshot, { seconds, processingSeconds: options.processingTime }),
  );
}
