import { QUEUE_METRICS } from '../../support/cloudwatch.js';

export const minutesAgo = (minutes) => Date.now() / 1000 - minutes * 60;

export const attributesOf = async (aws, { url }) =>
  (await aws.sqs.getQueueAttributes({ QueueUrl: url, AttributeNames: ['All'] })).Attributes;

export const operations = (calls) => calls.map(({ operation }) => operation);

export async function send(aws, queue, bodies) {
  for (const [index, MessageBody] of bodies.entries()) {
    const fifo = queue.name.endsWith('.fifo') && { MessageGroupId: `g${index}`, MessageDeduplicationId: `d${index}` };
    await aws.sqs.sendMessage({ QueueUrl: queue.url, MessageBody, ...fifo });
  }
}

/** Sends messages and fails each until the queue has dead-lettered them all. */
export async function fail(aws, queue, bodies) {
  await send(aws, queue, bodies);
  const receive = () => aws.sqs.receiveMessage({ QueueUrl: queue.url, MaxNumberOfMessages: 10 });
  for (let empties = 0; empties < 2; ) {
    const { Messages = [] } = await receive();
    empties = Messages.length > 0 ? 0 : empties + 1;
    for (const { ReceiptHandle } of Messages) {
      await aws.sqs.changeMessageVisibility({ QueueUrl: queue.url, ReceiptHandle, VisibilityTimeout: 0 });
    }
  }
}

/** Takes every waiting message, and gives the bodies in order of their text. */
export async function drain(aws, queue) {
  const bodies = [];
  for (;;) {
    const { Messages = [] } = await aws.sqs.receiveMessage({ QueueUrl: queue.url, MaxNumberOfMessages: 10 });
    if (Messages.length === 0) return bodies.sort();
    bodies.push(...Messages.map(({ Body }) => Body));
  }
}

/** `orders`, and `orders-dlq` holding `bodies`. */
export async function withDeadLetters(aws, bodies = ['a', 'b', 'c'], { name = 'orders', dlq, ...attributes } = {}) {
  dlq ??= await aws.createQueue('orders-dlq', { MessageRetentionPeriod: 1_209_600 });
  const orders = await aws.createQueue(name, { dlq, maxReceives: 1, ...attributes });
  await fail(aws, orders, bodies);
  return { orders, dlq };
}

const FUNCTION_METRICS = { invocations: 'Invocations', errors: 'Errors', throttles: 'Throttles' };

export const HEALTHY = { sent: 120, received: 120, deleted: 120, empty: 10, inFlight: 2, age: 1, invocations: 120 };
export const FAILING = { sent: 120, received: 360, empty: 10, inFlight: 180, age: 90, invocations: 360, errors: 360 };
export const THROTTLING = { sent: 120, received: 360, deleted: 20, inFlight: 180, invocations: 20, throttles: 340 };
export const SILENT = {};

/** Publishes the metrics of a queue and of `handler`: one minute's figures, or a function of minutes ago. */
export function publish(aws, queue, figures) {
  const at = typeof figures === 'function' ? figures : () => figures;
  const series = (names) =>
    Object.fromEntries(Object.entries(names).map(([key, metric]) => [metric, (ago) => at(ago)[key] ?? 0]));
  aws.cloudwatch.set(queue.name, series(QUEUE_METRICS));
  aws.cloudwatch.set('handler', series(FUNCTION_METRICS));
}

/** Healthy until `minutes` ago. */
export const since = (minutes, figures) => (ago) => (ago < minutes ? figures : HEALTHY);

/** Changes what GetQueueAttributes says of one queue. */
export const pretend = (aws, queue, attributes, options) =>
  aws.intercept(
    ({ operation, input }) => operation === 'GetQueueAttributes' && input.QueueUrl === queue.url,
    async (_, next) => ({ Attributes: { ...(await next()).Attributes, ...attributes } }),
    options,
  );

/** A paused `handler` that failed for the ten minutes before the pause. */
export function pausedWhileFailing(aws, queue, pausedMinutes = 10) {
  publish(aws, queue, (ago) => (ago < pausedMinutes ? { sent: 120 } : ago < pausedMinutes + 10 ? FAILING : HEALTHY));
  return aws.lambda.addConsumer(queue, { State: 'Disabled', LastModified: minutesAgo(pausedMinutes) });
}

export function deploy(aws, at = Date.now() / 1000) {
  aws.lambda.functions.handler.Configuration.LastModified = new Date(at * 1000).toISOString();
}
