import fc from 'fast-check';
import { expect, test } from 'vitest';
import { viewOf } from '../../src/messages/view.ts';
import { parseWhere } from '../../src/messages/where.ts';
import { message } from './model.js';
import { base64, celery, failureRecord, gzip, gzipBomb, nestedEncodings, sns } from './shapes.js';

const ORDER = { sku: 'Ä1', qty: 2 };
const payloadOf = (body) => viewOf(message(body)).payload;

test('any nesting of SNS, base64, gzip and JSON in a string is undone, in a body or in a field', () => {
  const quoted = (value) => JSON.stringify(typeof value === 'string' ? value : JSON.stringify(value));
  fc.assert(
    fc.property(fc.array(fc.constantFrom(sns, base64, gzip, quoted), { maxLength: 9 }), (layers) => {
      const body = layers.reduce((inner, wrap) => wrap(inner), ORDER);

      expect(payloadOf(body)).toEqual(ORDER);
      expect(payloadOf({ data: [body] })).toEqual({ data: [ORDER] });
    }),
    { seed: 1, numRuns: 300 },
  );
});

test.for([
  ['a byte order mark and CRLF', `\ufeff${JSON.stringify(ORDER)}\r\n`, ORDER],
  ['base64 in lines', `${base64(ORDER).replace(/.{8}/g, '$&\r\n')}\n`, ORDER],
  ['base64 for URLs', gzip(ORDER).replaceAll('+', '-').replaceAll('/', '_').replaceAll('=', ''), ORDER],
  ['text in base64', base64('not JSON at all'), 'not JSON at all'],
])('reads %s', ([, body, payload]) => {
  expect(payloadOf(body)).toEqual(payload);
});

test('what only looks encoded stays as it is', () => {
  const fields = [
    '12',
    'true',
    '"quoted"',
    '[draft] note',
    '{oops',
    'password',
    base64('Order:1234567'),
    gzip(ORDER).slice(0, 20),
  ];
  const view = viewOf(message({ fields }));

  expect(view.payload).toBe(view.body);
  expect(payloadOf('OrderShipped')).toBe('OrderShipped');
});

test('an envelope keeps its shape, and body keeps its meaning', () => {
  const job = viewOf(message(celery(ORDER)));
  const record = viewOf(message(failureRecord(sns(gzip(ORDER)), 'no')));

  expect(job).toMatchObject({ body: expect.any(String), payload: { headers: { task: 'shop.tasks.price' } } });
  expect(job.payload.body[1]).toEqual(ORDER);
  expect(record.body.requestPayload.Type).toBe('Notification');
  expect(record.payload).toMatchObject({ requestPayload: ORDER, responsePayload: { errorType: 'TypeError' } });
});

test.for([
  ['letters', `${'A'.repeat(8_000_000)}!`],
  ['blank lines', `aaaaaaaa${'\n'.repeat(1_000_000)}!`],
])('a long run of %s is text', ([, text]) => {
  expect(payloadOf(gzip(text)) === text).toBe(true);
});

test('six megabytes of records are within the limits', () => {
  const records = Array.from({ length: 60_000 }, (_, n) => ({ n, note: 'x'.repeat(80) }));

  expect(payloadOf(sns(gzip(records)))).toHaveLength(60_000);
});

test.for([
  ['a gzip bomb', gzipBomb, 'size'],
  ['many small bombs', () => Array(20).fill(gzip('x '.repeat(500_000))), 'size'],
  ['millions of values', () => gzip(`[${'{},'.repeat(2_000_000)}{}]`), 'size'],
  ['too many long integers', () => gzip(`[${Array(80_000).fill('9223372036854775807')}]`), 'size'],
  ['1,000 encodings', nestedEncodings, 'layers'],
  [
    '40 encodings of several sorts',
    () => Array.from({ length: 20 }).reduce((inner) => sns(gzip(inner)), ORDER),
    'layers',
  ],
  ['deep arrays', () => '['.repeat(400_000) + ']'.repeat(400_000), 'depth'],
])('%s is turned down, and matches neither a test nor its opposite', ([, make, limit]) => {
  const view = viewOf(message(make()));
  const [is, isNot] = ["payload.sku == 'A'", "payload.sku != 'A'"].map((text) => parseWhere(text));

  expect(view.undecoded).toBe(limit);
  expect([is.matches(view), isNot.matches(view), isNot.undecided]).toEqual([false, false, 1]);
});
