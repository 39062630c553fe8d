import { type GuardedOptions, runOnQueue } from '../../cli/guard.ts';
import { proposePause } from './plan.ts';

export const run = ([queue = '']: string[], options: GuardedOptions & { function?: string }): Promise<number> =>
  runOnQueue(queue, options, (snapshot, context) => proposePause(snapshot, context, options.function));
