import { expect } from 'vitest';
import { READS } from '../../src/aws/operations.ts';
import { allPages } from '../../src/aws/paging.ts';
import { connect } from '../../src/aws/session.ts';
import { awsError, DENIED, rawReply } from '../support/faults.js';
import { test } from './fixtures.js';

/** A read of each service that a verdict does not need, and the name of its endpoint as the AWS CLI documents it. */
const OPTIONAL = [
  ['GetResources', 'RESOURCE_GROUPS_TAGGING_API'],
  ['FilterLogEvents', 'CLOUDWATCH_LOGS'],
  ['LookupEvents', 'CLOUDTRAIL'],
  ['ListSubscriptions', 'SNS'],
  ['ListEventBuses', 'EVENTBRIDGE'],
  ['DescribeKey', 'KMS'],
  ['ListClusters', 'ECS'],
  ['DescribeScalableTargets', 'APPLICATION_AUTO_SCALING'],
  ['ListPipes', 'PIPES'],
];

const NONE = { EventSourceMappings: [], events: [], Events: [] };

test.for(['ListEventSourceMappings', 'FilterLogEvents', 'LookupEvents'])(
  'a blank reply to %s is not an empty list',
  async (name, { aws }) => {
    aws.intercept(name, rawReply(200, ''));
    await expect((await connect(aws.options)).read(name, {})).rejects.toThrow('was damaged');
  },
);

test('every read reaches its own service at --endpoint-url', async ({ aws }) => {
  aws.intercept('*', NONE);
  const session = await connect(aws.options);
  const input = { UUID: 'u', FunctionName: 'f', Name: 'n' };
  await Promise.all(Object.keys(READS).map((name) => session.read(name, input)));
  expect(aws.calls.map(({ service }) => service).sort()).toEqual(Object.values(READS).sort());
});

test.for(OPTIONAL)('a denial of %s reads as one', async ([name], { aws }) => {
  aws.intercept(name, DENIED);
  await expect((await connect(aws.options)).read(name, {})).rejects.toMatchObject({ kind: 'denied' });
});

test("SNS's XML is read, and so are its errors", async ({ aws }) => {
  const session = await connect(aws.options);
  aws.intercept('GetSubscriptionAttributes', { Attributes: { FilterPolicy: '{"a":["<"]}' } });
  aws.intercept('ListSubscriptions', { Subscriptions: [{ Protocol: 'sqs' }] });
  aws.intercept('GetTopicAttributes', awsError('NotFound', 404));
  expect((await session.read('GetSubscriptionAttributes', {})).Attributes).toEqual({ FilterPolicy: '{"a":["<"]}' });
  expect((await session.read('ListSubscriptions', {})).Subscriptions).toEqual([{ Protocol: 'sqs' }]);
  await expect(session.read('GetTopicAttributes', {})).rejects.toMatchObject({ kind: 'not-found' });
});

test.for(OPTIONAL)(
  '%s is skipped beside a custom SQS, until it has an endpoint',
  async ([name, key], { aws, configure }) => {
    const read = async () => (await connect({ region: 'eu-west-1', timeout: 20 })).read(name, {});
    aws.intercept(name, DENIED);
    // Were the call made after all, it would end at this proxy.
    configure('', { AWS_ENDPOINT_URL_SQS: aws.endpoint, HTTPS_PROXY: aws.endpoint });
    await expect(read()).rejects.toMatchObject({ kind: 'skipped', message: expect.stringContaining(key) });
    configure(`[default]\nservices = own\n[services own]\n${key.toLowerCase()} =\n  endpoint_url = ${aws.endpoint}\n`);
    await expect(read()).rejects.toMatchObject({ kind: 'denied' });
    configure('', { [`AWS_ENDPOINT_URL_${key}`]: aws.endpoint });
    await expect(read()).rejects.toMatchObject({ kind: 'denied' });
  },
);

test('a call can go to another region', async ({ aws }) => {
  aws.intercept('*', NONE);
  const session = await connect(aws.options);
  await session.read('LookupEvents', {}, { region: 'us-east-1' });
  await session.read('LookupEvents', {});
  expect(aws.calls.map(({ region }) => region)).toEqual(['us-east-1', 'eu-west-1']);
});

test.for([
  ['empty pages', (page) => [[], `token-${page}`], 50],
  ['full pages', (page) => [[page], `token-${page}`], 1000],
  ['a circle of pages', (page) => [[page], `token-${page % 3}`], 4],
])('a list of %s without end is an error', async ([, pageAt, limit]) => {
  let pages = 0;
  await expect(allPages(async () => pageAt(pages++))).rejects.toThrow('A list from AWS');
  expect(pages).toBe(limit);
});

test('empty pages between full ones are followed', async () => {
  const pageAt = (page) => [page % 40 === 0 ? [page] : [], page < 120 ? String(page + 1) : undefined];
  expect(await allPages(async (token = '0') => pageAt(Number(token)))).toEqual([0, 40, 80, 120]);
});
