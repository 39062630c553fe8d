import { setTimeout as sleep } from 'node:timers/promises';
import { AwsFailure } from '../../src/aws/failure.ts';

export const message = (body, rest) => ({
  id: 'id',
  body: typeof body === 'string' ? body : JSON.stringify(body),
  attributes: {},
  system: {},
  ...rest,
});

/** Numbers from 0 up to 1, the same for each seed. */
export function seeded(seed) {
  let state = seed * 7919 + 13;
  return () => {
    state = (state * 48_271) % 2_147_483_647;
    return state / 2_147_483_647;
  };
}

export const failure = (kind) => new AwsFailure(kind, 'SendMessageBatch', kind, `A ${kind} fault.`);

/**
 * SQS in memory, with what no emulator has together: up to ten messages of one FIFO group in a receive, group locks,
 * deduplication and repeatable receives. `around(operation, input, carryOut)` stands between a call and the queues.
 */
export function modelSqs(around = (_operation, _input, carryOut) => carryOut()) {
  const queues = new Map();
  const used = new Set();
  const attempts = new Map();
  const calls = [];
  let serial = 0;
  const visible = (entry) => entry.hiddenUntil <= Date.now();
  const add = (url, fields) =>
    queues.get(url).push({ id: `m${serial++}`, sentAt: Date.now() - 1, hiddenUntil: 0, receives: 0, ...fields });
  const each = (Entries, act) => ({
    Successful: Entries.map((entry) => {
      act(entry);
      return { Id: entry.Id };
    }),
  });

  function take({ QueueUrl, MaxNumberOfMessages, VisibilityTimeout }) {
    const all = queues.get(QueueUrl);
    const locked = new Set(QueueUrl.endsWith('.fifo') ? all.filter((m) => !visible(m)).map((m) => m.group) : []);
    const free = all.filter((entry) => visible(entry) && !locked.has(entry.group));
    return free.slice(0, MaxNumberOfMessages).map((entry) => {
      Object.assign(entry, { hiddenUntil: Date.now() + VisibilityTimeout * 1000, receives: entry.receives + 1 });
      const Attributes = { SentTimestamp: String(entry.sentAt), MessageGroupId: entry.group };
      return { MessageId: entry.id, ReceiptHandle: entry.id, Body: entry.body, Attributes };
    });
  }

  const operations = {
    async ReceiveMessage(input) {
      let Messages = attempts.get(input.ReceiveRequestAttemptId) ?? take(input);
      for (const endAt = Date.now() + input.WaitTimeSeconds * 1000; Messages.length === 0 && Date.now() < endAt; ) {
        await sleep(25);
        Messages = take(input);
      }
      if (input.ReceiveRequestAttemptId) attempts.set(input.ReceiveRequestAttemptId, Messages);
      return { Messages };
    },
    SendMessageBatch: ({ QueueUrl, Entries }) =>
      each(Entries, ({ MessageBody: body, MessageGroupId: group, MessageDeduplicationId: id }) => {
        if (!id || !used.has(id)) add(QueueUrl, { body, group });
        used.add(id);
      }),
    DeleteMessageBatch: ({ QueueUrl, Entries }) =>
      each(Entries, ({ ReceiptHandle }) => {
        queues.set(
          QueueUrl,
          queues.get(QueueUrl).filter(({ id }) => id !== ReceiptHandle),
        );
      }),
    ChangeMessageVisibilityBatch: ({ QueueUrl, Entries }) =>
      each(Entries, ({ ReceiptHandle, VisibilityTimeout }) => {
        const entry = queues.get(QueueUrl).find(({ id }) => id === ReceiptHandle);
        if (entry) entry.hiddenUntil = Date.now() + VisibilityTimeout * 1000;
      }),
  };

  return {
    calls,
    add,
    queue(name, messages = []) {
      queues.set(name, []);
      for (const fields of messages) add(name, fields);
      return { name, url: name, arn: `arn:aws:sqs:eu-west-1:1:${name}` };
    },
    entries: ({ url }) => queues.get(url),
    bodies: ({ url }) => queues.get(url).map(({ body }) => body),
    hidden: ({ url }) => queues.get(url).filter((entry) => !visible(entry)).length,
    aws: {
      timeoutSeconds: 20,
      now: Date.now,
      read: () => Promise.reject(failure('denied')),
      async write(operation, input) {
        calls.push({ operation, input, at: Date.now() });
        await sleep(1);
        return around(operation, input, (changed = input) => operations[operation](changed));
      },
    },
  };
}
