import { parseReference } from '../aws/reference.ts';
import { proposeCancel, proposeRedrive, redriveStatus } from '../guard/actions/redrive.ts';
import type { RateChoice } from '../guard/rate.ts';
import { parseWhere } from '../messages/where.ts';
import { type GuardedOptions, runOnQueue } from './guard.ts';

interface Options extends GuardedOptions {
  to?: string;
  rate?: RateChoice;
  where?: string;
  limit?: number;
  wait: boolean;
  status?: boolean;
  cancel?: boolean;
}

export function run([queue = '']: string[], options: Options): Promise<number> {
  if (options.status) return runOnQueue(queue, options, redriveStatus);
  if (options.cancel) return runOnQueue(queue, options, proposeCancel);
  const { rate, limit, wait, dryRun } = options;
  const where = options.where === undefined ? undefined : parseWhere(options.where);
  const to = options.to === undefined ? undefined : parseReference(options.to);
  return runOnQueue(queue, options, (snapshot, context) =>
    proposeRedrive(snapshot, context, { to, rate, where, limit, wait, dryRun }),
  );
}
