import { parseReference } from '../aws/reference.ts';
import { proposeDlq } from '../guard/actions/attach-dlq.ts';
import { type GuardedOptions, runOnQueue } from './guard.ts';

export function run([queue = '']: string[], options: GuardedOptions & { dlq?: string; maxReceives?: number }) {
  const dlq = options.dlq === undefined ? undefined : parseReference(options.dlq);
  return runOnQueue(queue, options, (snapshot, context) =>
    proposeDlq(snapshot, context, { dlq, maxReceives: options.maxReceives }),
  );
}
