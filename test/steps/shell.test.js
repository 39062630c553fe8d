import { execFileSync } from 'node:child_process';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { awsWords, ourWords, queueArgument, shellLine, shellLines } from '../../src/output/shell.ts';

test.skipIf(process.platform === 'win32')('a shell reads back exactly the words, however the lines are broken', () => {
  const word = fc.string({ unit: fc.constantFrom(...` '"\\$\`!*?&|;<>(){}[]#~=-aé字`), maxLength: 30 });
  const commands = fc.sample(
    fc.tuple(fc.array(word, { minLength: 1, maxLength: 8 }), fc.integer({ min: 20, max: 80 })),
    { seed: 1, numRuns: 200 },
  );
  const script = commands
    .map(([words, width]) => shellLines(['printf', '%s\\n', ...words], width).join('\n'))
    .join('\n');
  expect(execFileSync('sh', ['-c', script], { encoding: 'utf8' }).split('\n').slice(0, -1)).toEqual(
    commands.flatMap(([words]) => words),
  );
});

test('commands carry the region, profile and endpoint, and start with npx if this run did', () => {
  const invocation = {
    program: ['npx', 'sqs-triage'],
    region: 'eu-west-1',
    profile: 'on call',
    endpointUrl: 'http://127.0.0.1:1',
  };
  const flags = "--region eu-west-1 --profile 'on call' --endpoint-url http://127.0.0.1:1";
  expect(shellLine(ourWords(['pause', 'orders'], invocation))).toBe(`npx sqs-triage pause orders ${flags}`);
  expect(shellLine(awsWords(['sqs', 'list-queues'], invocation))).toBe(`aws sqs list-queues ${flags}`);
  expect(shellLine(ourWords(['explain', 'heartbeat'], invocation))).toBe('npx sqs-triage explain heartbeat');
});

test('a name that would read as a flag is given as its ARN', () => {
  expect(queueArgument({ name: '--yes', arn: 'arn:aws:sqs:eu-west-1:1:--yes' })).toBe('arn:aws:sqs:eu-west-1:1:--yes');
});
