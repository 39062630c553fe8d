import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import pLimit from 'p-limit';

const inTens = (items) =>
  Array.from({ length: Math.ceil(items.length / 10) }, (_, at) => items.slice(at * 10, at * 10 + 10));

/** Sends bodies, or whole entries of SendMessageBatch. A FIFO queue gets them in order. */
export async function fill(aws, queue, messages) {
  const fifo = queue.name.endsWith('.fifo');
  const entries = messages.map((message, at) => ({
    Id: String(at),
    ...(fifo && { MessageGroupId: 'only', MessageDeduplicationId: `first-${at}` }),
    ...(typeof message === 'string' ? { MessageBody: message } : message),
  }));
  const large = entries.some(({ MessageBody }) => MessageBody.length > 20_000);
  await pLimit(fifo ? 1 : 8).map(large ? entries.map((entry) => [entry]) : inTens(entries), async (Entries) => {
    const { Failed = [] } = await aws.sqs.sendMessageBatch({ QueueUrl: queue.url, Entries });
    if (Failed.length > 0) throw new Error(Failed[0].Message);
  });
}

/** Takes every visible message out of a queue, in the order that it gives them. */
export async function drain(aws, { url: QueueUrl }) {
  const all = [];
  const names = { MessageAttributeNames: ['All'], AttributeNames: ['All'] };
  for (;;) {
    const { Messages = [] } = await aws.sqs.receiveMessage({ QueueUrl, MaxNumberOfMessages: 10, ...names });
    if (Messages.length === 0) return all;
    all.push(...Messages);
    const Entries = Messages.map(({ ReceiptHandle }, at) => ({ Id: String(at), ReceiptHandle }));
    await aws.sqs.deleteMessageBatch({ QueueUrl, Entries });
  }
}

export const bodiesIn = async (aws, queue) => (await drain(aws, queue)).map(({ Body }) => Body);

export async function countsOf(aws, queue) {
  const { Attributes } = await aws.sqs.getQueueAttributes({ QueueUrl: queue.url, AttributeNames: ['All'] });
  return {
    waiting: Number(Attributes.ApproximateNumberOfMessages),
    inFlight: Number(Attributes.ApproximateNumberOfMessagesNotVisible),
  };
}

/** Answers the two reads that fauxqs lacks. `sources` gives the queues that dead-letter to a queue, by its name. */
export function addDeadLetterReads(aws, sources = {}) {
  aws.intercept('ListMessageMoveTasks', { Results: [] });
  aws.intercept('ListDeadLetterSourceQueues', ({ input }) => ({
    queueUrls: (sources[input.QueueUrl.split('/').at(-1)] ?? []).map(({ url }) => url),
  }));
}

/** A DLQ with its one source on fauxqs, both FIFO if `suffix` is `.fifo`. */
export async function createPair(aws, suffix = '', name = 'orders') {
  const dlq = await aws.createQueue(`${name}-dlq${suffix}`);
  const source = await aws.createQueue(`${name}${suffix}`, { dlq });
  addDeadLetterReads(aws, { [dlq.name]: [source] });
  return { dlq, source };
}

/** Writes an archive by hand. `messages` are bodies, or fields of a line. */
export function writeArchive(path, queue, messages) {
  const lines = messages.map((message, at) => ({
    archiveVersion: 1,
    queueArn: queue.arn,
    id: `id-${at}`,
    system: {},
    attributes: {},
    ...(typeof message === 'string' ? { body: message } : message),
  }));
  writeFileSync(path, lines.map((line) => `${JSON.stringify(line)}\n`).join(''));
}

/** The whole lines of an archive; none if there is no file. */
export function linesOf(path) {
  const lines = existsSync(path) ? readFileSync(path, 'utf8').split('\n').slice(0, -1) : [];
  return lines.map((line) => JSON.parse(line));
}
