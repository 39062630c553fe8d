import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseReference } from '../../src/aws/reference.ts';
import { UserError } from '../../src/output/errors.ts';

const ID = '123456789012';
const URL = `https://sqs.eu-west-1.amazonaws.com/${ID}/orders`;
const CONSOLE = 'eu-west-1.console.aws.amazon.com';

test.each([
  [URL, 'eu-west-1'],
  [`  "${URL}/",\r\n`, 'eu-west-1'],
  [`<${URL}>`, 'eu-west-1'],
  [`<${URL}|orders>`, 'eu-west-1'],
  [`[the queue](${URL})`, 'eu-west-1'],
  [`${URL}.`, 'eu-west-1'],
  [`(arn:aws:sqs:eu-west-1:${ID}:orders)`, 'eu-west-1'],
  [`${URL}?Action=GetQueueAttributes`, 'eu-west-1'],
  [`HTTPS://SQS.EU-WEST-1.AMAZONAWS.COM/${ID}/orders`, 'eu-west-1'],
  [`sqs.ap-southeast-2.amazonaws.com/${ID}/orders`, 'ap-southeast-2'],
  [`https://queue.amazonaws.com/${ID}/orders`, 'us-east-1'],
  [`https://eu-central-1.queue.amazonaws.com/${ID}/orders`, 'eu-central-1'],
  [`https://vpce-0a1b-c2d3-us-east-2a.sqs.us-east-2.vpce.amazonaws.com/${ID}/orders`, 'us-east-2'],
  [`https://sqs-fips.us-gov-west-1.amazonaws.com/${ID}/orders`, 'us-gov-west-1'],
  [`https://sqs.cn-northwest-1.amazonaws.com.cn/${ID}/orders`, 'cn-northwest-1'],
  [`https://sqs.eusc-de-east-1.amazonaws.eu/${ID}/orders`, 'eusc-de-east-1'],
  [`https://sqs.il-central-1.api.aws/${ID}/orders`, 'il-central-1'],
  [`http://sqs.us-east-1.localhost.localstack.cloud:4566/${ID}/orders`, 'us-east-1'],
  [`http://localhost:4566/queue/eu-north-1/${ID}/orders`, 'eu-north-1'],
  [`http://my-sqs-1:9324/${ID}/orders`, undefined],
  [`arn:aws:sqs:eu-west-1:${ID}:orders`, 'eu-west-1'],
  [`'ARN:aws-cn:SQS:CN-NORTH-1:${ID}:orders'`, 'cn-north-1'],
  [`https://${CONSOLE}/sqs/v3/home?region=eu-west-1#/queues/${encodeURIComponent(URL)}`, 'eu-west-1'],
  [`https://${CONSOLE}/sqs/v2/home?region=us-east-1#/queues/${encodeURIComponent(URL)}/send-receive`, 'eu-west-1'],
  [`${CONSOLE}/sqs/v3/home#/queues/${URL}/edit?tab=1`, 'eu-west-1'],
])('%j is the queue orders in %s', (typed, region) => {
  const reference = parseReference(typed);
  expect(reference).toMatchObject({ kind: 'queue', name: 'orders', account: ID });
  expect(reference.region).toBe(region);
});

test.each([
  ['Orders', 'Orders'],
  ['\ufeff “orders.fifo” \u200b', 'orders.fifo'],
  ['`orders`/', 'orders'],
  ['eu-west-1', 'eu-west-1'],
])('%j is a bare name', (typed, name) => {
  expect(parseReference(typed)).toEqual({ kind: 'queue', name });
});

test.each([
  [`arn:aws:logs:eu-west-1:${ID}:log-group:/aws/lambda/handler:*`, 'function'],
  [`https://${CONSOLE}/lambda/home#/functions/arn:aws:lambda:eu-west-1:${ID}:function:handler`, 'function'],
  ['AW: WG: ALARM: "handler" in EU (Ireland)', 'alarm'],
])('%j names a handler in Ireland', (typed, kind) => {
  expect(parseReference(typed)).toMatchObject({ kind, name: 'handler', region: 'eu-west-1' });
});

test('a queue named like a region does not set the region', () => {
  expect(parseReference(`http://localhost:4566/${ID}/us-east-1`).region).toBeUndefined();
});

test.each([
  ['Orders: age > 5 min', undefined],
  [`arn:aws:cloudwatch:eu-west-1:${ID}:alarm:Orders: age > 5 min`, 'eu-west-1'],
  [
    `https://console.aws.amazon.com/cloudwatch/home?region=us-east-2#alarmsV2:alarm/Orders%3A+age%20%3E+5+min?`,
    'us-east-2',
  ],
])('%j is an alarm', (typed, region) => {
  const { kind, name, region: found } = parseReference(typed);
  expect([kind, name, found]).toEqual(['alarm', 'Orders: age > 5 min', region]);
});

test.each([
  [
    `https://${CONSOLE}/cloudwatch/home#alarmsV2:alarm/prod$2Forders$20age?~(search~'x)`,
    'prod/orders age',
    'eu-west-1',
  ],
  [`${CONSOLE}/cloudwatch/home#s=Alarms&alarm=prod%2Forders`, 'prod/orders', 'eu-west-1'],
  ['ALARM: "orders-age" in EU (Ireland)', 'orders-age', 'eu-west-1'],
  ['[EXT] Fwd: OK: “old in queue” in US East\r\n (N. Virginia)\r\n', 'old in queue', 'us-east-1'],
  ['ALARM: stuck in flight in South America (São Paulo)', 'stuck in flight', 'sa-east-1'],
  ['ALARM: "orders-age" in AWS GovCloud (US-West)', 'orders-age', 'us-gov-west-1'],
  ['ALARM: "orders-age"', 'orders-age', undefined],
  ['ALARM: stuck in flight', 'ALARM: stuck in flight', undefined],
  [`🚨 CloudWatch Alarm | orders-age | us-east-2 | Account: ${ID}`, 'orders-age', 'us-east-2'],
])('%j is the alarm %j in %s', (typed, name, region) => {
  const reference = parseReference(typed);
  expect([reference.kind, reference.name, reference.region]).toEqual(['alarm', name, region]);
});

test.each([
  [`arn:aws:lambda:eu-west-1:${ID}:function:handler`, 'handler'],
  [`arn:aws:lambda:eu-west-1:${ID}:function:handler:$LATEST`, 'handler:$LATEST'],
  [`https://${CONSOLE}/lambda/home?region=eu-west-1#/functions/handler/aliases/live?tab=monitoring`, 'handler:live'],
  [
    `https://${CONSOLE}/cloudwatch/home#logsV2:log-groups/log-group/$252Faws$252Flambda$252Fhandler/log-events`,
    'handler',
  ],
  ['/aws/lambda/handler', 'handler'],
])('%j is the function %s', (typed, name) => {
  expect(parseReference(typed)).toMatchObject({ kind: 'function', name });
});

test.each([
  ['ALARM: "orders-age" in Atlantis (North)', /Atlantis/],
  [' "" ', /blank/],
  [`arn:aws:sns:eu-west-1:${ID}:orders`, /not the ARN of a queue/],
  ['arn:aws:sqs:eu-west-1::orders', /not the ARN of a queue/],
  [`arn:aws:sqs::${ID}:orders`, /not the ARN of a queue/],
  [`https://sqs.eu-west-1.amazonaws.com/${ID}`, /not the URL of a queue/],
  [`https://${CONSOLE}/sqs/v3/home#/queues`, /not the URL of a queue/],
  ['https://[', /not a valid URL/],
  [' x'.repeat(3000), /too long/],
])('refusal %#', (typed, message) => {
  expect(() => parseReference(typed)).toThrow(message);
});

test("a URL's password goes no further", () => {
  expect(parseReference(`https://me:hunter2@localhost/${ID}/orders`).url).toBe(`https://localhost/${ID}/orders`);
  expect(() => parseReference('https://me:hunter2@localhost/x')).toThrow('https://localhost/x is not');
});

test('any text gives a name or a plain error', () => {
  const pieces = fc.constantFrom('https://', 'arn:aws:sqs:', '#/queues/', '%', '%3A', '/', ':', ID, 'eu-west-1', 'q');
  const property = fc.property(fc.array(fc.oneof(pieces, fc.string())), (parts) => {
    try {
      return parseReference(parts.join('')).name !== '';
    } catch (error) {
      return error instanceof UserError;
    }
  });
  fc.assert(property, { seed: 1, numRuns: 2000 });
});
