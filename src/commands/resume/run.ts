import { type GuardedOptions, runOnQueue } from '../../cli/guard.ts';
import { proposeResume, type ResumeOptions } from './plan.ts';

export const run = ([queue = '']: string[], options: GuardedOptions & ResumeOptions): Promise<number> =>
  runOnQueue(queue, options, (snapshot, context) => proposeResume(snapshot, context, options));
