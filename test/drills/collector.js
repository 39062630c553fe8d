// All that the drills know of the product's insides, apart from `analyse`.
import { translate } from '../../src/aws/failure.ts';
import { iamAction } from '../../src/aws/operations.ts';
import { parseReference } from '../../src/aws/reference.ts';
import { pastSnapshot } from '../../src/commands/diagnose/past.ts';
import { locateQueueOrAlarm } from '../../src/commands/diagnose/target.ts';
import { snapshotOf } from '../../src/evidence/collect/one.ts';

/** Calls are answered at once, so only a machine that stalls could reach it. */
const TIMEOUT_SECONDS = 600;

/** The snapshot that `diagnose NAME --save` would write, with `send` in the place of the SDK's clients. */
export async function collect(name, { at, ...options }, { region, now, send }) {
  async function read(operation, input) {
    try {
      return send(iamAction(operation).split(':')[0], operation, input);
    } catch (error) {
      throw translate(error, operation, '');
    }
  }
  const aws = { region, timeoutSeconds: TIMEOUT_SECONDS, now: () => now * 1000, read };
  const queue = await locateQueueOrAlarm(aws, parseReference(name));
  const wanted = { allAlarms: true, follow: { preferences: options } };
  return at ? (await pastSnapshot(aws, queue, String(at), wanted)).snapshot : snapshotOf(aws, queue, wanted);
}
