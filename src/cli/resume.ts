import { proposeResume, type ResumeOptions } from '../guard/actions/resume.ts';
import { type GuardedOptions, runOnQueue } from './guard.ts';

export const run = ([queue = '']: string[], options: GuardedOptions & ResumeOptions): Promise<number> =>
  runOnQueue(queue, options, (snapshot, context) => proposeResume(snapshot, context, options));
