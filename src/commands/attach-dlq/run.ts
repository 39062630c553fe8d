import { parseReference } from '../../aws/reference.ts';
import { type GuardedOptions, runOnQueue } from '../../cli/guard.ts';
import { proposeDlq } from './plan.ts';

export function run([queue = '']: string[], options: GuardedOptions & { dlq?: string; maxReceives?: number }) {
  const dlq = options.dlq === undefined ? undefined : parseReference(options.dlq);
  return runOnQueue(queue, options, (snapshot, context) =>
    proposeDlq(snapshot, context, { dlq, maxReceives: options.maxReceives }),
  );
}
