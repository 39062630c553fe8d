import { isFifo, type QueueAddress } from '../../aws/address.ts';
import type { WritableAws } from '../../aws/session.ts';
import { batched } from '../batched.ts';
import { bytesOf, type Message, MOST_IN_A_BATCH, MOST_SEND_BYTES } from '../message.ts';
import type { Sink } from '../pipeline.ts';
import { confirmEach } from './retries.ts';
import { toEntry } from './wire.ts';

const MOST_CALLS = 20;

interface Options {
  /** SQS answers a FIFO send with a used id with success, and delivers nothing. It must be new for each message. */
  deduplicationId(message: Message): string;
  onLostReply(messages: number): void;
}

/** Sends copies to a queue, in batches packed by size. */
export function queueSink(aws: WritableAws, queue: QueueAddress, { deduplicationId, onLostReply }: Options): Sink {
  const fifo = isFifo(queue);
  const limits = { items: MOST_IN_A_BATCH, calls: MOST_CALLS, bytes: { most: MOST_SEND_BYTES, of: bytesOf } };
  const send = batched<Message>(limits, (messages) =>
    confirmEach(
      aws,
      messages.map((message) => ({
        ...toEntry(message),
        MessageDeduplicationId: fifo ? deduplicationId(message) : undefined,
      })),
      (Entries) => aws.write('SendMessageBatch', { QueueUrl: queue.url, Entries }),
      onLostReply,
    ),
  );
  return fifo ? inGroupOrder(send) : send;
}

/**
 * One entry of a batch can fail while the next succeeds, so a group has only one message unconfirmed at a time.
 * After a failure, the rest of the group fails with the same error, unsent.
 */
function inGroupOrder(send: Sink): Sink {
  const latest = new Map<string | undefined, Promise<void>>();
  return (message) => {
    const sent = (latest.get(message.group) ?? Promise.resolve()).then(async () => {
      await send(message);
      if (latest.get(message.group) === sent) latest.delete(message.group);
    });
    latest.set(message.group, sent);
    return sent;
  };
}
