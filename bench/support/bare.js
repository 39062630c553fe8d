// The yardstick: sixteen workers on the SDK, with no checks, retries or waits at the end.
import { open, readFile } from 'node:fs/promises';
import { SQS } from '@aws-sdk/client-sqs';

const [job, QueueUrl, path] = process.argv.slice(2);
const sqs = new SQS({ useQueueUrlAsEndpoint: false });
const workers = (work) => Promise.all(Array.from({ length: 16 }, work));

if (job === 'drain') {
  const file = await open(path, 'ax');
  await workers(async () => {
    for (;;) {
      const { Messages } = await sqs.receiveMessage({ QueueUrl, MaxNumberOfMessages: 10 });
      if (!Messages) return;
      await file.appendFile(Messages.map((message) => `${JSON.stringify(message)}\n`).join(''));
      await file.datasync();
      const Entries = Messages.map(({ ReceiptHandle }, at) => ({ Id: String(at), ReceiptHandle }));
      await sqs.deleteMessageBatch({ QueueUrl, Entries });
    }
  });
} else {
  const lines = (await readFile(path, 'utf8')).trim().split('\n');
  await workers(async () => {
    while (lines.length > 0) {
      const Entries = lines.splice(-10).map((line, at) => ({ Id: String(at), MessageBody: JSON.parse(line).Body }));
      await sqs.sendMessageBatch({ QueueUrl, Entries });
    }
  });
}
