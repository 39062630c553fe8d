import { type GuardedOptions, runOnQueue } from '../../cli/guard.ts';
import { invocationOf } from '../../cli/options.ts';
import { screenOf } from '../../cli/terminal.ts';
import { parseWhere } from '../../messages/where.ts';
import { proposePeek } from './plan.ts';

interface Options extends GuardedOptions {
  limit?: number;
  where?: string;
  bodies?: boolean;
}

export function run([typed = '']: string[], options: Options): Promise<number> {
  const { limit, bodies = false } = options;
  const where = options.where === undefined ? undefined : parseWhere(options.where);
  return runOnQueue(typed, options, (snapshot, { aws }) =>
    proposePeek(snapshot, {
      limit,
      where,
      bodies,
      screen: screenOf(options),
      invocation: invocationOf(options, aws.region),
    }),
  );
}
