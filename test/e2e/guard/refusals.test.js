import { describe } from 'vitest';
import { DENIED } from '../../support/faults.js';
import { testOn } from '../../support/test.js';
import {
  FAILING,
  HEALTHY,
  pausedWhileFailing,
  pretend,
  publish,
  SILENT,
  since,
  THROTTLING,
  withDeadLetters,
} from './scenes.js';

const test = testOn('local-aws-sqs');
const FILTER = { FilterCriteria: { Filters: [{ Pattern: '{}' }] } };

/** A set-up: `orders` with these attributes, then whatever `more` does. */
const queue =
  (attributes, more = () => {}) =>
  async (aws) =>
    more(aws, await aws.createQueue('orders', attributes));
const deadLetters =
  (more = () => {}, attributes = {}) =>
  async (aws) => {
    const { orders, dlq } = await withDeadLetters(aws, ['a'], attributes);
    await more(aws, orders, dlq);
  };
const lambda = (fields, figures) => (aws, orders) => {
  aws.lambda.addConsumer(orders, fields);
  if (figures) publish(aws, orders, figures);
};
const two = (first, second) => (aws, orders) => {
  aws.lambda.addConsumer(orders, first);
  aws.lambda.addConsumer(orders, { name: 'audit', ...second });
};
const denied = (operation) => (aws) => aws.intercept(operation, DENIED);
const other = (name, attributes) => (aws) => aws.createQueue(name, attributes);
const metrics = (figures) => (aws, orders) => publish(aws, orders, figures);

const REFUSALS = [
  ['set-visibility orders 20', 'below-function-timeout', queue({}, lambda({ timeout: 25 }))],
  ['set-visibility orders 10', 'below-processing-time', queue({}, metrics({ ...HEALTHY, inFlight: 40 }))],
  ['set-visibility orders 40 --processing-time 42s', 'below-processing-time', queue()],
  ['set-visibility orders 6', 'unknown-processing-time', queue()],
  ['set-visibility orders 2h', 'expires-before-dlq', deadLetters(undefined, { MessageRetentionPeriod: 3600 })],
  [
    'set-visibility orders 1h',
    'in-flight-limit',
    queue({}, metrics(since(30, { ...HEALTHY, sent: 9000, received: 12_000, deleted: 9000, inFlight: 1500 }))),
  ],
  ['set-visibility orders auto', 'no-proposal', queue()],
  ['set-visibility orders 6m', 'lambda-unchecked', queue({}, denied('ListEventSourceMappings'))],
  ['set-retention orders 1h --force lowers-retention', 'lowers-retention', queue()],

  ['pause orders', 'no-trigger', queue()],
  ['pause orders', 'which-function', queue({}, two())],
  ['pause orders --function Handler', 'which-function', queue({}, lambda())],
  ['pause orders', 'trigger-busy', queue({}, lambda({ State: 'Updating' }))],
  ['pause orders --function handler', 'filter-shares-queue', queue({}, two({}, FILTER))],
  ['resume orders', 'still-failing', queue({}, pausedWhileFailing)],
  ['resume orders --max-concurrency 2', 'still-failing', queue({}, (aws, q) => pausedWhileFailing(aws, q, 600))],
  ['resume orders --function handler', 'filter-shares-queue', queue({}, two({ State: 'Disabled', ...FILTER }))],
  ['resume orders', 'filter-shares-queue', queue({}, lambda({ State: 'Disabled', ...FILTER }, HEALTHY))],
  ['resume orders', 'consumer-throttled', queue({}, lambda({ State: 'Disabled', reserved: 0 }))],
  ['resume orders --max-concurrency 5', 'provisioned-pollers', queue({}, lambda({ ProvisionedPollerConfig: {} }))],

  ['attach-dlq orders', 'consumer-failing', queue({}, lambda({}, since(20, FAILING)))],
  ['attach-dlq orders', 'consumer-throttled', queue({}, lambda({}, since(20, THROTTLING)))],
  ['attach-dlq orders --force dlq-exists', 'dlq-exists', queue({}, other('orders-dlq'))],
  ['attach-dlq orders --dlq orders-dql', 'dlq-not-found', queue({}, other('orders-dlq'))],
  ['attach-dlq orders --dlq orders', 'same-queue', queue()],
  ['attach-dlq orders --dlq x.fifo', 'type-mismatch', queue({}, other('x.fifo'))],
  [
    'attach-dlq orders --dlq x',
    'dlq-not-allowed',
    queue({}, other('x', { RedriveAllowPolicy: { redrivePermission: 'denyAll' } })),
  ],
  [
    'attach-dlq orders --dlq x',
    'expires-in-dlq',
    queue({}, async (aws, orders) => {
      await aws.createQueue('x', { MessageRetentionPeriod: 3600 });
      publish(aws, orders, { ...HEALTHY, age: 7200 });
      pretend(aws, orders, { ApproximateNumberOfMessages: '5' });
    }),
  ],
  ['attach-dlq orders --dlq x', 'replaces-dlq', deadLetters(other('x'))],
  ['attach-dlq orders-dlq --dlq orders', 'dlq-cycle', deadLetters()],

  ['redrive orders-dlq', 'consumer-failing', deadLetters(lambda({}, since(20, FAILING)))],
  [
    'redrive orders --limit 1',
    'consumer-failing',
    deadLetters(lambda({}, since(20, FAILING)), { tags: { 'sqs-triage:ignore': 'function-failing' } }),
  ],
  ['redrive orders', 'consumer-throttled', deadLetters(lambda({}, since(20, THROTTLING)))],
  ['redrive orders', 'consumer-throttled', deadLetters(lambda({ reserved: 0 }))],
  ['redrive orders', 'consumer-disabled', deadLetters(lambda({ State: 'Disabled' }))],
  ['redrive orders', 'consumer-gone', deadLetters(metrics(since(20, SILENT)))],
  [
    'redrive orders',
    'consumer-gone',
    deadLetters((aws, orders) => {
      aws.lambda.addConsumer(orders);
      delete aws.lambda.functions.handler;
    }),
  ],
  [
    'redrive orders-dlq',
    'consumer-gone',
    deadLetters((aws, orders) => {
      aws.cloudwatch.set('orders', { NumberOfEmptyReceives: (ago) => (ago > 600 ? 3 : undefined) });
      pretend(aws, orders, { CreatedTimestamp: '1' });
    }),
  ],
  ['redrive orders', 'filter-discarding', deadLetters(lambda(FILTER, since(20, { ...HEALTHY, invocations: 0 })))],
  [
    'redrive orders --rate 500',
    'cannot-drain',
    deadLetters((aws, orders, dlq) => {
      publish(aws, orders, { sent: 10, received: 10, deleted: 10, inFlight: 1 });
      pretend(aws, dlq, { ApproximateNumberOfMessages: '90000' });
    }),
  ],
  ['redrive orders', 'metrics-unchecked', deadLetters(denied('GetMetricData'))],
  ['redrive orders', 'tasks-unchecked', deadLetters(denied('ListMessageMoveTasks'))],
  ['redrive orders-dlq', 'sources-unchecked', deadLetters(denied('ListDeadLetterSourceQueues'))],
  ['redrive orders-dlq --to orders', 'shared-dlq', deadLetters((aws, _, dlq) => aws.createQueue('refunds', { dlq }))],
  [
    'redrive orders-dlq',
    'destinations-unchecked',
    deadLetters((aws, { url }) =>
      aws.intercept('ListDeadLetterSourceQueues', ({ input }) => ({
        queueUrls: input.QueueUrl === url ? [] : Array(501).fill(url),
      })),
    ),
  ],
  ['redrive orders', 'dlq-and-source', deadLetters((aws, dlq) => aws.createQueue('intake', { dlq }))],
  ['redrive orders --to orders-dlq --force same-queue', 'same-queue', deadLetters()],
  ['redrive orders --to x.fifo', 'type-mismatch', deadLetters(other('x.fifo'))],
  ['redrive orders', 'no-destination', queue()],
  [
    'redrive orders --to x',
    'not-a-dlq',
    queue({}, async (aws, orders) => {
      await aws.createQueue('x');
      aws.lambda.addConsumer(orders);
      pretend(aws, orders, { ApproximateNumberOfMessages: '5' });
    }),
  ],
  [
    'redrive orders-dlq --limit 1',
    'task-running',
    deadLetters((aws) => aws.intercept('ListMessageMoveTasks', { Results: [{ Status: 'RUNNING' }] })),
  ],
];

describe.concurrent('a refusal writes nothing, even under --yes', () => {
  test.for(REFUSALS)('%s: %s', async ([command, id, setUp], { aws, cli, expect }) => {
    await setUp(aws);
    const { code, json } = await cli([...command.split(' '), '--yes', '--json']);
    expect(json.refusals.map((refusal) => refusal.id)).toEqual([id]);
    expect([code, json.outcome, aws.writes]).toEqual([2, 'refused', []]);
  });
});
