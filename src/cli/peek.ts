import { proposePeek } from '../guard/actions/peek.ts';
import { parseWhere } from '../messages/where.ts';
import { type GuardedOptions, runOnQueue } from './guard.ts';
import { invocationOf } from './options.ts';
import { screenOf } from './terminal.ts';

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
