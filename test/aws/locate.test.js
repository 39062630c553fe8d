import { expect } from 'vitest';
import { listQueueUrls, locateQueue, queueAt } from '../../src/aws/locate.ts';
import { parseReference } from '../../src/aws/reference.ts';
import { connect } from '../../src/aws/session.ts';
import { ACCOUNT, startAws } from '../support/aws.js';
import { awsError, DENIED, SERVER_ERROR } from '../support/faults.js';
import { test } from './fixtures.js';

const OTHER = '999999999999';
const THEIR_ARN = `arn:aws:sqs:eu-west-1:${OTHER}:orders`;
const byBareName = ({ operation, input }) => operation === 'GetQueueUrl' && !input.QueueOwnerAWSAccountId;
const inOtherAccount = ({ input }) => input.QueueOwnerAWSAccountId === OTHER;
const locate = async (aws, typed) => locateQueue(await connect(aws.options), parseReference(typed));

test('finds a queue by name, URL or ARN without listing', async ({ aws }) => {
  const orders = await aws.createQueue('orders');
  for (const typed of Object.values(orders)) expect(await locate(aws, typed)).toEqual({ ...orders, own: true });
  expect(new Set(aws.calls.map(({ operation }) => operation))).toEqual(new Set(['GetQueueUrl']));
});

test('a pasted URL never decides which host is called', async ({ aws, onTestFinished }) => {
  const decoy = await startAws({ emulator: 'local-aws-sqs' });
  onTestFinished(decoy.close);
  await aws.createQueue('orders');
  aws.intercept('GetQueueUrl', DENIED);
  const session = await connect(aws.options);
  const queue = await locateQueue(session, parseReference(`${decoy.endpoint}/${ACCOUNT}/orders`));
  await session.read('GetQueueAttributes', { QueueUrl: queue.url, AttributeNames: ['All'] });
  expect(aws.calls.at(-1).input.QueueUrl).toContain(decoy.endpoint);
  expect(decoy.calls).toEqual([]);
});

test("another account's queue is not taken for the caller's queue of the same name", async ({ aws }) => {
  await aws.createQueue('orders');
  await expect(locate(aws, THEIR_ARN)).rejects.toMatchObject({
    message: expect.stringContaining(`account ${OTHER}`),
    hint: `These credentials are for account ${ACCOUNT}. Pass a --profile for account ${OTHER}.`,
  });
  aws.intercept(inOtherAccount, { QueueUrl: `${aws.endpoint}/${OTHER}/orders` });
  expect(await locate(aws, THEIR_ARN)).toMatchObject({ arn: THEIR_ARN, own: false, ownerUnknown: false });
});

test('without GetQueueUrl, an ARN still serves but the owner is unknown', async ({ aws }) => {
  const { arn } = await aws.createQueue('orders');
  aws.intercept('GetQueueUrl', DENIED);
  expect(await locate(aws, arn)).toMatchObject({ arn, own: false, ownerUnknown: true });
  await expect(locate(aws, 'orders')).rejects.toThrow('Access denied: sqs:GetQueueUrl');
});

test("a failure to tell the owner does not make a queue another account's", async ({ aws }) => {
  const { arn } = await aws.createQueue('orders');
  aws.intercept(byBareName, SERVER_ERROR);
  await expect(locate(aws, arn)).rejects.toMatchObject({ kind: 'server' });
});

test.for([
  ['Orders', 'Did you mean orders?'],
  ['ordres', 'Did you mean orders?'],
  ['payments', 'Did you mean payments.fifo?'],
  ['shipping', 'Check --region and --profile.'],
])('%s is not found, and only suggested', async ([typed, hint], { aws }) => {
  await Promise.all([aws.createQueue('orders'), aws.createQueue('payments.fifo')]);
  await expect(locate(aws, typed)).rejects.toMatchObject({
    message: `No queue named ${typed} was found in eu-west-1, with the default credentials.`,
    hint: expect.stringContaining(hint),
  });
});

test('the legacy name of the error, and no right to list, still mean not found', async ({ aws }) => {
  aws.intercept('GetQueueUrl', awsError('AWS.SimpleQueueService.NonExistentQueue'));
  aws.intercept('ListQueues', DENIED);
  await expect(locate(aws, 'orders')).rejects.toThrow('No queue named orders');
});

test('lists every page of queues, and stops at a page that repeats', async ({ aws }) => {
  const session = await connect(aws.options);
  aws.intercept('ListQueues', ({ input }) =>
    input.NextToken ? { QueueUrls: ['b'] } : { QueueUrls: ['a'], NextToken: input.MaxResults && 'more' },
  );
  expect(await listQueueUrls(session)).toEqual(['a', 'b']);
  aws.intercept('ListQueues', { QueueUrls: ['a'], NextToken: 'same' });
  await expect(listQueueUrls(session)).rejects.toThrow('same page again');
});

test.for([
  ['cn-north-1', 'aws-cn'],
  ['us-gov-west-1', 'aws-us-gov'],
  ['eusc-de-east-1', 'aws-eusc'],
  ['us-isob-east-1', 'aws-iso-b'],
])('an ARN in %s is in %s', ([region, partition]) => {
  expect(queueAt(`https://host/${OTHER}/orders`, region).arn).toBe(`arn:${partition}:sqs:${region}:${OTHER}:orders`);
});

test('a denied GetQueueUrl, which SQS words as a missing queue, does not hide the queue', async ({ aws }) => {
  const orders = await aws.createQueue('orders');
  aws.intercept('GetQueueUrl', awsError('QueueDoesNotExist'));
  for (const typed of Object.values(orders)) expect(await locate(aws, typed)).toEqual({ ...orders, own: true });

  aws.intercept('ListQueues', DENIED);
  expect(await locate(aws, orders.url)).toEqual({ ...orders, own: false, ownerUnknown: true });
  await expect(locate(aws, 'orders')).rejects.toMatchObject({ hint: expect.stringContaining('sqs:GetQueueUrl') });
});

test('a deleted queue that is still listed is not found', async ({ aws }) => {
  aws.intercept('ListQueues', { QueueUrls: [`${aws.endpoint}/${ACCOUNT}/orders`] });
  await expect(locate(aws, 'orders')).rejects.toThrow('No queue named orders');
});
