import { randomUUID } from 'node:crypto';
import { pageOf } from '../paging.js';
import { messageCalls } from './message-calls.js';
import { moveTasks } from './move-tasks.js';
import { Queue, SqsError } from './queue.js';

const CONSUME_EVERY_MS = 20;

/** SQS in memory: a request handler, and the controls that tests get as `aws.stub`. */
export function sqsStub({ region, account, frontPort }) {
  const queues = new Map();
  const closed = new AbortController();
  let lagMs = 0;
  const all = () => [...queues.values()];
  const find = (arn) => all().find((queue) => queue.arn === arn);
  const sourcesOf = ({ arn }) => all().filter(({ redrive }) => redrive?.deadLetterTargetArn === arn);
  const changed = () => lagMs > 0 && all().map((queue) => queue.noteCounts());
  const tasks = moveTasks(find, sourcesOf, changed);

  function named(name) {
    if (!queues.has(name)) throw new SqsError('QueueDoesNotExist', 'The specified queue does not exist.');
    return queues.get(name);
  }

  function urlPage(list, { NextToken, MaxResults }) {
    const [page, next] = pageOf(list, NextToken, MaxResults ?? 1000);
    return [page.map(({ url }) => url), MaxResults && next];
  }

  const accountCalls = {
    ...tasks.operations,
    CreateQueue({ QueueName: name, Attributes, tags }) {
      const url = `http://127.0.0.1:${frontPort}/${account}/${name}`;
      const arn = `arn:aws:sqs:${region}:${account}:${name}`;
      if (!queues.has(name)) queues.set(name, new Queue({ name, url, arn }, Attributes, tags, find));
      return { QueueUrl: url };
    },
    GetQueueUrl: ({ QueueName }) => ({ QueueUrl: named(QueueName).url }),
    ListQueues({ QueueNamePrefix = '', ...paging }) {
      const matching = all().filter(({ name }) => name.startsWith(QueueNamePrefix));
      const [QueueUrls, NextToken] = urlPage(matching, paging);
      return { QueueUrls, NextToken };
    },
  };

  const queueCalls = {
    ...messageCalls(closed.signal),
    GetQueueAttributes(queue) {
      const { waiting, inFlight, delayed } = queue.counts(lagMs);
      const counts = {
        ApproximateNumberOfMessages: String(waiting),
        ApproximateNumberOfMessagesNotVisible: String(inFlight),
        ApproximateNumberOfMessagesDelayed: String(delayed),
      };
      return { Attributes: { ...queue.attributes, ...counts, QueueArn: queue.arn } };
    },
    SetQueueAttributes(queue, { Attributes }) {
      const merged = Object.entries({ ...queue.attributes, ...Attributes });
      queue.attributes = Object.fromEntries(merged.filter(([, value]) => value !== ''));
    },
    ListQueueTags: ({ tags }) => ({ Tags: tags }),
    TagQueue(queue, { Tags }) {
      queue.tags = { ...queue.tags, ...Tags };
    },
    ListDeadLetterSourceQueues(queue, paging) {
      const [queueUrls, NextToken] = urlPage(sourcesOf(queue), paging);
      return { queueUrls, NextToken };
    },
    PurgeQueue(queue) {
      if (Date.now() - queue.purgedAt < 60_000) throw new SqsError('PurgeQueueInProgress', 'One a minute.', 403);
      queue.purgedAt = Date.now();
      queue.purge();
    },
    DeleteQueue({ name }) {
      queues.delete(name);
    },
  };

  async function handle(request, response) {
    const operation = request.headers['x-amz-target'].split('.')[1];
    const input = JSON.parse(Buffer.concat(await request.toArray()));
    const reply = (status, body) =>
      response.writeHead(status, { 'content-type': 'application/x-amz-json-1.0' }).end(JSON.stringify(body ?? {}));
    try {
      const output = await (accountCalls[operation]
        ? accountCalls[operation](input)
        : queueCalls[operation](named(input.QueueUrl.split('/').at(-1)), input));
      changed();
      reply(200, output);
    } catch (error) {
      if (!(error instanceof SqsError)) throw error;
      reply(error.status, { __type: `com.amazonaws.sqs#${error.code}`, message: error.message });
    }
  }

  const controls = {
    /**
     * Puts bodies, or `{ body, group, attributes }`, straight into a queue, and gives their ids. With `from`, a queue,
     * they are its dead letters, and have been received as often as its policy allows, or `receives` times.
     */
    put({ name }, messages, { from, receives, ageSeconds = 1 } = {}) {
      const queue = named(name);
      const sentAt = Date.now() - ageSeconds * 1000;
      receives ??= Number((from && named(from.name).redrive?.maxReceiveCount) ?? 0);
      const ids = messages.map((given) => {
        const fields = typeof given === 'string' ? { body: given } : given;
        const group = queue.fifo ? 'only' : undefined;
        const message = { id: randomUUID(), group, sentAt, keptFrom: sentAt, receives, ...fields };
        return from ? queue.addDeadLetter(message, from.arn) : queue.add(message, randomUUID());
      });
      changed();
      return ids;
    },
    /** Every message, hidden or not, with no receive spent. */
    messages: ({ name }) => named(name).messages,
    bodies: ({ name }) => named(name).messages.map(({ body }) => body),
    /** How many were `deleted`, `expired`, `deadLettered` and `deduplicated`. */
    totals: ({ name }) => named(name).totals,
    /** Another reader takes this many, and keeps them in flight. */
    hold: ({ name }, most, seconds = 600) => named(name).receive(most, seconds),
    /** As if this long had passed for a queue's messages: holds run out, and retention does. */
    age({ name }, seconds) {
      for (const message of named(name).messages) {
        for (const time of ['sentAt', 'keptFrom', 'visibleAt']) message[time] -= seconds * 1000;
      }
    },
    /** From now on, counts are those of this long ago. */
    lagCounts(ms) {
      lagMs = ms;
      changed();
    },
    /** A consumer that deletes each message for which `succeeds(body)`, and releases the rest at once. Gives its stop. */
    consume({ name }, succeeds = () => true) {
      const queue = named(name);
      const timer = setInterval(() => {
        for (const { body, handle } of queue.receive(100, 60)) {
          if (succeeds(body)) queue.delete(handle);
          else queue.changeVisibility(handle, 0);
        }
        changed();
      }, CONSUME_EVERY_MS);
      const stop = () => clearInterval(timer);
      closed.signal.addEventListener('abort', stop);
      return stop;
    },
  };

  function close() {
    closed.abort();
    tasks.close();
  }
  return { handle, controls, close };
}
