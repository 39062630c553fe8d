// Time and memory of `peek` on messages that are past the limits of decoding, or just within them.
import { rmSync } from 'node:fs';
import { addDeadLetterReads, fill } from '../test/messages/queues.js';
import { gzip, gzipBomb, nestedEncodings } from '../test/messages/shapes.js';
import { startAws } from '../test/support/aws.js';
import { BIN, temporaryFolder } from '../test/support/cli.js';
import { measure, verdict } from './support/measure.js';

const MESSAGES = 20;
const MAX_MEGABYTES = 300;
/** For each message, beyond what an ordinary one takes. */
const MAX_MS_TO_TURN_DOWN = 100;

const LONG_ID = '9223372036854775807';
const RECORDS = Array.from({ length: 70_000 }, (_, n) => ({ n, note: 'x'.repeat(80) }));
const longIntegers = (length) => gzip(`[${Array(length).fill(LONG_ID)}]`);

async function peekAt(body) {
  const aws = await startAws({ keepInputs: false });
  const settings = { env: aws.env, home: temporaryFolder() };
  addDeadLetterReads(aws);
  await fill(aws, await aws.createQueue('bench', { MaximumMessageSize: 1_048_576 }), Array(MESSAGES).fill(body));
  const run = await measure(BIN, ['peek', 'bench', '--limit', String(MESSAGES), '--yes', '--json'], settings);
  await aws.close();
  rmSync(settings.home, { recursive: true });
  return { ...run, turnedDown: JSON.parse(run.stdout).details.kinds[0].where?.startsWith('undecoded') ?? false };
}

const ordinary = await peekAt('{"sku":null}');
const PAST_THE_LIMITS = {
  'a gzip bomb of 500 MiB': gzipBomb(),
  '1,000 nested encodings': nestedEncodings(),
  'arrays 500,000 deep': '['.repeat(500_000) + ']'.repeat(500_000),
  '380,000 64-bit integers in gzip': longIntegers(380_000),
};
for (const [name, body] of Object.entries(PAST_THE_LIMITS)) {
  const { seconds, megabytes, turnedDown } = await peekAt(body);
  const ms = Math.max(0, Math.round((1000 * (seconds - ordinary.seconds)) / MESSAGES));
  verdict(
    turnedDown && ms < MAX_MS_TO_TURN_DOWN && megabytes < MAX_MEGABYTES,
    `${name}: turned down in ${ms} ms each, ${megabytes} MB at the peak (needs under ${MAX_MS_TO_TURN_DOWN} and ${MAX_MEGABYTES})`,
  );
}
const WITHIN_THEM = {
  '7 MiB of records in gzip': gzip(RECORDS),
  '290,000 empty objects in gzip': gzip(Array(290_000).fill({})),
  '74,000 64-bit integers in gzip': longIntegers(74_000),
  '7 MiB of records and one 64-bit id, in gzip': gzip(`{"id":${LONG_ID},"records":${JSON.stringify(RECORDS)}}`),
};
for (const [name, body] of Object.entries(WITHIN_THEM)) {
  const { megabytes, turnedDown } = await peekAt(body);
  verdict(
    !turnedDown && megabytes < MAX_MEGABYTES,
    `${name}: decoded, ${megabytes} MB at the peak (needs under ${MAX_MEGABYTES})`,
  );
}
