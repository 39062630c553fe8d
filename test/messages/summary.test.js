import { expect, test } from 'vitest';
import { Sample } from '../../src/messages/summary/sample.ts';
import { viewOf } from '../../src/messages/view.ts';
import { parseWhere } from '../../src/messages/where.ts';
import { message, seeded } from './model.js';

const random = seeded(1);
const pick = (...choices) => choices[Math.floor(random() * choices.length)];

/** With the ordinary variety that must not be taken for a kind. */
const order = (fields) => ({
  orderId: `o-${random()}`,
  sku: pick('A', 'B', 'C', 'D'),
  qty: pick(1, 2, 3),
  currency: 'USD',
  zone: pick('eu', 'us'),
  coupon: pick('TEN', undefined, undefined),
  items: [{ price: 1 }],
  ...fields,
});
const orders = (fields, rest) => () => message(order(fields), rest);
const sns = (payload) => message({ Type: 'Notification', TopicArn: 'arn', Message: JSON.stringify(payload) });
const from = (name) => ({ system: { DeadLetterQueueSourceArn: `arn:aws:sqs:eu-west-1:1:${name}` } });
const event = (detail) => message({ version: '0', 'detail-type': 'Order Placed', source: 'shop', detail });
const failed = (errorType) => () =>
  message({
    requestContext: { condition: 'RetriesExhausted' },
    requestPayload: order(),
    responsePayload: { errorType },
  });

function kindsOf(messages, whole = true) {
  const sample = new Sample();
  for (const one of messages) sample.add(one);
  return sample.kinds(whole);
}

const PLANTED = {
  'a null, a missing field and a value': [
    [182, orders({ sku: null }, { group: 'BLR-1' }), /^182 of 300 have `sku: null`, all in group BLR-1$/],
    [70, orders({ qty: undefined }), /have no `qty`/],
    [48, orders({ currency: 'XXX' }), /`currency: "XXX"`/],
  ],
  'values of three fields': [
    [150, orders({ currency: 'XXX' }), /XXX/],
    [90, orders({ qty: -1 }), /`qty: -1`/],
    [60, orders({ sku: 'GONE' }), /GONE/],
  ],
  'three values of one field': [
    [150, orders({ reason: 'late' }), /late/],
    [90, orders({ reason: 'lost' }), /lost/],
    [60, orders({ reason: 'torn' }), /torn/],
  ],
  'a null in an array, a wrong type and the rest': [
    [150, orders({ items: [{ price: 1 }, { price: null }, {}] }), /`items\[\]\.price: null`/],
    [90, orders({ qty: '3' }), /`qty: "3"`/],
    [60, orders(), /none of the others/],
  ],
  'text and a test event': [
    [150, orders({ sku: null }), /sku: null/],
    [90, () => message(`<html>${random()}`), /plain text/],
    [1, () => message({ Service: 'Amazon S3', Event: 's3:TestEvent' }), /is S3's test event/],
  ],
  'one fault, wrapped by SNS or not': [
    [150, () => pick(sns, message)(order({ sku: null })), /sku: null/],
    [90, () => event({ id: random() }), /from EventBridge/],
    [60, () => message({ Records: [{ eventSource: 'aws:s3', eventName: 'ObjectCreated:Put' }] }), /S3 notifications/],
  ],
  'the errors of failed invocations': [
    [150, failed('TypeError'), /errorType: "TypeError"/],
    [90, failed('Timeout'), /errorType: "Timeout"/],
  ],
  'sources alone': [
    [150, orders({}, from('orders')), /from orders/],
    [90, orders({}, from('refunds')), /from refunds/],
  ],
  'names that need quoting': [
    [150, orders({ 'ship-to': { $état: null } }), /ship-to\.\$état: null/],
    [90, orders({ 'ship-to': { $état: 'ok' } }), /ok/],
  ],
};

test.for(Object.entries(PLANTED))('names each kind and selects exactly it: %s', ([, planted]) => {
  const sets = planted.map(([length, make]) => Array.from({ length }, make));
  const kinds = kindsOf(sets.flat());

  expect(kinds.map(({ text }) => text)).toEqual(planted.map(([, , words]) => expect.stringMatching(words)));
  for (const [at, kind] of kinds.entries()) {
    const where = parseWhere(kind.where);
    expect(sets.flat().filter((one) => where.matches(viewOf(one)))).toEqual(sets[at]);
    expect(where).toMatchObject({ failures: 0, comparesWithoutLiteral: false });
  }
});

test('a null that was seen in part of a queue does not select a missing field in the rest', () => {
  const [{ where }] = kindsOf([message({ sku: null })], false);

  expect([{ sku: null }, {}, 'text'].map((body) => parseWhere(where).matches(viewOf(message(body))))).toEqual([
    true,
    false,
    false,
  ]);
});

test.for([
  ['a secret key', 20, { apiKey: 'hunter' }],
  ['a personal key', 20, { firstName: 'hunter' }],
  ['anything below one', 20, { billing_address: { line: 'hunter' } }],
  ['an address', 20, { to: 'hunter@example.com' }],
  ['a sentence', 20, { note: 'ask hunter first' }],
  ['a long number', 20, { ref: 'hunter-4111111111111111' }],
  ['the key of a map', 20, { 'hunter@example.com': null }],
  ['a value that few share', 4, { sku: 'hunter' }],
])('shows no value from %s', ([, length, body]) => {
  const others = Array(20).fill(message({ sku: 'A' }));

  expect(JSON.stringify(kindsOf([...Array(length).fill(message(body)), ...others]))).not.toContain('hunter');
});
