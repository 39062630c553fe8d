import { proposePause } from '../guard/actions/pause.ts';
import { type GuardedOptions, runOnQueue } from './guard.ts';

export const run = ([queue = '']: string[], options: GuardedOptions & { function?: string }): Promise<number> =>
  runOnQueue(queue, options, (snapshot, context) => proposePause(snapshot, context, options.function));
