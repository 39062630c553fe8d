import { expect, test } from 'vitest';
import { viewOf } from '../../src/messages/view.ts';
import { parseWhere } from '../../src/messages/where.ts';
import { message } from './model.js';

const order = message(
  { sku: 'A1', qty: 2, note: null, paid: true, items: [{ price: 3 }, {}] },
  {
    group: 'BLR-1',
    attributes: { tries: { type: 'Number', value: '4' } },
    system: {
      SentTimestamp: String(Date.parse('2026-12-30T10:15:00Z')),
      ApproximateReceiveCount: '6',
      DeadLetterQueueSourceArn: 'arn:aws:sqs:eu-west-1:1:orders',
    },
  },
);

test.for([
  ["body.sku == 'A1'", true],
  ['  body.qty >= `2`\r\n', true],
  ['body.note == `null`', true],
  ['body.paid', true],
  ["group == 'BLR-1' && source == 'orders' && receives == `5` && id == 'id'", true],
  ["sentAt > '2026-12-30T10:00' && sentAt < '2026-12-31'", true],
  ['attributes.tries > `3`', true],
  ['length(body.items[?price < `5`]) < `2`', true],
  ['!(body.missing < `5`)', true],
  ['body.sku', false],
  ['body.missing < `5`', false],
  ['body.note <= `0`', false],
  ["body.qty > '1'", false],
  ["contains(body.missing, 'x')", false],
])('%s is %s', ([text, expected]) => {
  expect(parseWhere(text).matches(viewOf(order))).toBe(expected);
});

test('the body and attributes are those inside an SNS envelope', () => {
  const MessageAttributes = { tier: { Type: 'String', Value: 'gold' } };
  const view = viewOf(message({ Type: 'Notification', TopicArn: 'arn', Message: order.body, MessageAttributes }));

  expect(parseWhere("body.sku == 'A1' && attributes.tier == 'gold' && envelope == 'sns'").matches(view)).toBe(true);
});

test.for([
  ['', /blank/],
  ["body.sku = 'A1'", /==/],
  ['body.qty == 5', /not valid JMESPath/],
  ["body.sku != 'A1", /not valid JMESPath/],
  ["sku != 'A1'", /names sku/],
  ["has(body, 'sku')", /Unknown function/],
  ['length(body, body) > `1`', /ArgumentError/],
  ['body.id == `12345678901234567890`', /too large/],
])('%j is turned down', ([text, problem]) => {
  expect(() => parseWhere(text)).toThrow(problem);
});

test.for(['body.sku == "A1"', 'body.sku == A1', 'body.sku == null', "body.a == 'x' || contains(body.sku, A1)"])(
  '%s has no literal',
  (text) => {
    expect(parseWhere(text).comparesWithoutLiteral).toBe(true);
  },
);
