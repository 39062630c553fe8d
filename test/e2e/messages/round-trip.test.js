import { statSync } from 'node:fs';
import { join } from 'node:path';
import { archiveLineSchema } from '../../../src/messages/archive/format.ts';
import { addDeadLetterReads, countsOf, drain, fill, linesOf, writeArchive } from '../../messages/queues.js';
import { testOn } from '../../support/test.js';

const MIB = 2 ** 20;
const MessageAttributes = {
  text: { DataType: 'String', StringValue: ' naïve\t"值" ' },
  number: { DataType: 'Number.decimal', StringValue: '12345678901234567890.125' },
  bytes: { DataType: 'Binary.gzip', BinaryValue: Uint8Array.from({ length: 256 }, (_, at) => at) },
};

function messagesFor(emulator, fifo) {
  const faithful = emulator === 'local-aws-sqs';
  const bodies = [
    ...Array(12).fill('the same'),
    '\ufeff{ "big" : 12345678901234567890, "a":1.0 }\r\n',
    `e\u0301 \u00e9 \u2028\u0085\u202e \\u0041 \ufffd ${faithful ? '👩‍👩‍👧 \u{10ffff}' : ''}`,
    'x'.repeat(MIB),
    '值'.repeat(Math.floor(MIB / 3)),
    ...Array(3).fill('y'.repeat(MIB / 2.5)),
  ];
  const trace = { AWSTraceHeader: { DataType: 'String', StringValue: 'Root=1-5759e988-bd862e3fe1be46a994272793' } };
  return bodies.map((MessageBody, at) => ({
    MessageBody,
    ...(MessageBody.length < 100 && at % 2 === 0 && { MessageAttributes }),
    ...((fifo || faithful) && { MessageGroupId: `group-${at % 3}` }),
    ...(faithful && { MessageSystemAttributes: trace }),
  }));
}

function asText(group, trace, body, attributes = {}) {
  const values = Object.entries(attributes).map(([name, { DataType, StringValue, BinaryValue }]) => [
    name,
    DataType,
    StringValue ?? [...BinaryValue],
  ]);
  return { group: group ?? '', text: JSON.stringify([trace, body, values.sort()]) };
}

for (const emulator of ['fauxqs', 'local-aws-sqs']) {
  testOn(emulator).concurrent.for(['orders', 'orders.fifo'])(
    `on ${emulator}, a purge and a restore of %s give back every byte`,
    async (name, { aws, home, cli, expect }) => {
      const fifo = name.endsWith('.fifo');
      addDeadLetterReads(aws);
      const queue = await aws.createQueue(name, {
        MaximumMessageSize: MIB,
        ...(fifo && { ContentBasedDeduplication: true }),
      });
      const sent = messagesFor(emulator, fifo);
      await fill(aws, queue, sent);

      const purged = await cli(['purge', name, '--archive', 'a.jsonl', '--confirm', name, '--json']);
      expect(purged).toMatchObject({ code: 0, json: { counts: { archived: sent.length, deleted: sent.length } } });
      expect(await countsOf(aws, queue)).toEqual({ waiting: 0, inFlight: 0 });
      if (process.platform !== 'win32') expect(statSync(join(home, 'a.jsonl')).mode & 0o777).toBe(0o600);
      for (const line of linesOf(join(home, 'a.jsonl'))) {
        expect(archiveLineSchema.parse(line).system).toHaveProperty('SentTimestamp');
      }

      const restore = ['restore', 'a.jsonl', '--rate', 'max', '--yes', '--json'];
      expect(await cli(restore)).toMatchObject({ code: 0, json: { counts: { restored: sent.length } } });
      const inOrder = (all) =>
        all.sort((a, b) => a.group.localeCompare(b.group) || (fifo ? 0 : a.text < b.text ? -1 : 1));
      const before = sent.map((m) =>
        asText(
          m.MessageGroupId,
          m.MessageSystemAttributes?.AWSTraceHeader.StringValue,
          m.MessageBody,
          m.MessageAttributes,
        ),
      );
      const after = (await drain(aws, queue)).map((m) =>
        asText(m.Attributes.MessageGroupId, m.Attributes.AWSTraceHeader, m.Body, m.MessageAttributes),
      );
      expect(inOrder(after)).toEqual(inOrder(before));
    },
  );
}

testOn('fauxqs').concurrent(
  'a finished restore is refused, and when forced is not deduplicated',
  async ({ aws, home, cli, expect }) => {
    const queue = await aws.createQueue('orders.fifo');
    writeArchive(join(home, 'a.jsonl'), queue, [{ body: 'once', group: 'g' }]);
    const restore = ['restore', 'a.jsonl', '--yes', '--json'];
    await cli(restore);

    expect(await cli(restore)).toMatchObject({ code: 2, json: { refusals: [{ id: 'already-restored' }] } });
    expect(aws.writes).toHaveLength(1);
    await cli([...restore, '--force', 'already-restored']);
    expect(await drain(aws, queue)).toHaveLength(2);
  },
);
