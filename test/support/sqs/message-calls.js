import { createHash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { invalid, SqsError } from './queue.js';

const MAX_BATCH_BYTES = 1_048_576;
const LOOK_EVERY_MS = 20;

const md5 = (text) => createHash('md5').update(text).digest('hex');

const bytesOf = ({ MessageBody, MessageAttributes = {} }) =>
  Object.entries(MessageAttributes).reduce(
    (bytes, [name, { DataType, StringValue = '', BinaryValue = '' }]) =>
      bytes + Buffer.byteLength(name + DataType + StringValue) + Buffer.byteLength(BinaryValue, 'base64'),
    Buffer.byteLength(MessageBody),
  );

function send(queue, entry) {
  const { MessageBody: body, MessageGroupId: group, DelaySeconds = queue.attributes.DelaySeconds } = entry;
  const { MaximumMessageSize, ContentBasedDeduplication } = queue.attributes;
  if (bytesOf(entry) > MaximumMessageSize) throw invalid(`Message must be shorter than ${MaximumMessageSize} bytes.`);
  const id = entry.MessageDeduplicationId ?? (ContentBasedDeduplication === 'true' ? md5(body) : undefined);
  if (queue.fifo && !(group && id)) throw invalid('A FIFO queue needs a MessageGroupId and a MessageDeduplicationId.');
  const trace = entry.MessageSystemAttributes?.AWSTraceHeader?.StringValue;
  const visibleAt = Date.now() + DelaySeconds * 1000;
  const MessageId = queue.add({ body, group, trace, attributes: entry.MessageAttributes, visibleAt }, id);
  return { MessageId, MD5OfMessageBody: md5(body) };
}

const onTheWire = (message, fifo) => ({
  MessageId: message.id,
  ReceiptHandle: message.handle,
  Body: message.body,
  MD5OfBody: md5(message.body),
  MessageAttributes: message.attributes,
  Attributes: {
    SenderId: 'AIDASENDER',
    SentTimestamp: String(message.sentAt),
    ApproximateReceiveCount: String(message.receives),
    ApproximateFirstReceiveTimestamp: String(message.firstReceivedAt),
    DeadLetterQueueSourceArn: message.sourceArn,
    MessageGroupId: message.group,
    MessageDeduplicationId: fifo ? message.deduplicationId : undefined,
    AWSTraceHeader: message.trace,
  },
});

const batchOf =
  (act) =>
  (queue, { Entries }) => {
    if (Entries.length > 10) throw new SqsError('TooManyEntriesInBatchRequest', 'A batch has at most 10 entries.');
    const [Successful, Failed] = [[], []];
    for (const entry of Entries) {
      try {
        Successful.push({ Id: entry.Id, ...act(queue, entry) });
      } catch (error) {
        if (!(error instanceof SqsError)) throw error;
        Failed.push({ Id: entry.Id, SenderFault: true, Code: error.code, Message: error.message });
      }
    }
    return { Successful, Failed: Failed.length > 0 ? Failed : undefined };
  };

const remove = (queue, { ReceiptHandle }) => queue.delete(ReceiptHandle);
const change = (queue, { ReceiptHandle, VisibilityTimeout }) =>
  queue.changeVisibility(ReceiptHandle, VisibilityTimeout);

/** The calls on messages, each as `(queue, input)`. Long polls end when `closed` aborts. */
export function messageCalls(closed) {
  const attempts = new Map();
  return {
    SendMessage: send,
    SendMessageBatch(queue, input) {
      if (input.Entries.reduce((bytes, entry) => bytes + bytesOf(entry), 0) > MAX_BATCH_BYTES) {
        throw new SqsError('BatchRequestTooLong', `Batch requests cannot be longer than ${MAX_BATCH_BYTES} bytes.`);
      }
      return batchOf(send)(queue, input);
    },
    DeleteMessage: remove,
    DeleteMessageBatch: batchOf(remove),
    ChangeMessageVisibility: change,
    ChangeMessageVisibilityBatch: batchOf(change),

    async ReceiveMessage(queue, input) {
      const { MaxNumberOfMessages = 1, VisibilityTimeout, ReceiveRequestAttemptId: attempt } = input;
      const endAt = Date.now() + (input.WaitTimeSeconds ?? queue.attributes.ReceiveMessageWaitTimeSeconds) * 1000;
      let messages = attempts.get(attempt) ?? queue.receive(MaxNumberOfMessages, VisibilityTimeout);
      while (messages.length === 0 && Date.now() < endAt && !closed.aborted) {
        await sleep(LOOK_EVERY_MS);
        messages = queue.receive(MaxNumberOfMessages, VisibilityTimeout);
      }
      if (messages.length === 0) return {};
      if (attempt) attempts.set(attempt, messages);
      return { Messages: messages.map((message) => onTheWire(message, queue.fifo)) };
    },
  };
}
