import { parseReference } from '../aws/reference.ts';
import { connect } from '../aws/session.ts';
import { locateQueueOrAlarm, snapshotOf } from '../collect/one.ts';
import { EXIT_FAILED } from './exit-codes.ts';
import type { CommonOptions } from './options.ts';

export async function run([typed = '']: string[], options: CommonOptions & { save?: string }): Promise<number> {
  const reference = parseReference(typed);
  const aws = await connect({ ...options, region: reference.region ?? options.region });
  const snapshot = await snapshotOf(aws, await locateQueueOrAlarm(aws, reference));
  if (options.save) await (await import('../snapshot/file.ts')).saveSnapshot(options.save, snapshot);
  return EXIT_FAILED;
}
