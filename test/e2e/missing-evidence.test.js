import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { simulate } from '../drills/simulate.js';
import { serve } from '../drills/wire/server.js';
import { runCli } from '../support/cli.js';
import { listen } from '../support/emulators.js';

/** Serves a drill, and answers with a 500 each call that `fails` picks by its path, target and body. */
async function drill(name, fails = () => false) {
  const { world, expected } = simulate(name, 1);
  const { env, close } = await serve(world);
  const front = createServer(async (request, response) => {
    const { method, url, headers } = request;
    const body = await text(request);
    if (fails(`${url} ${headers['x-amz-target']} ${body}`, expected.queue)) {
      return response.writeHead(500, { 'x-amzn-errortype': 'InternalFailure' }).end('{"__type":"InternalFailure"}');
    }
    const reply = await fetch(env.AWS_ENDPOINT_URL + url, { method, headers, body: body || undefined });
    response.writeHead(reply.status, Object.fromEntries(reply.headers)).end(await reply.text());
  });
  const { port } = await listen(front);
  onTestFinished(() => [close(), front.close().closeAllConnections()]);
  const run = (...args) =>
    runCli([...args, '--json'], { env: { ...env, AWS_ENDPOINT_URL: `http://127.0.0.1:${port}` } });
  return { queue: expected.queue, run };
}

test.for([
  [
    'poison-to-dlq',
    "the DLQ's attributes",
    (call, { dlq }) => call.includes('GetQueueAttributes') && call.includes(dlq.name),
  ],
  ['filter-matches-nothing', 'the list of mappings', (call) => call.includes('event-source-mappings')],
  ['producer-silent', 'the history', (call) => call.includes('"Period":3600')],
  ['no-metrics-yet', 'any data point', () => false],
])('%s is unknown without %s', async ([name, , fails]) => {
  const { queue, run } = await drill(name, fails);
  const [diagnosed, checked] = await Promise.all([run('diagnose', queue.name), run('check', queue.name)]);

  expect([diagnosed.code, checked.code]).toEqual([3, 3]);
  expect(diagnosed.json.verdict).toMatch(/Could not read|no recent metrics/);
  expect(checked.json.queues[0].verdict).toBe(diagnosed.json.verdict);
  expect(diagnosed.stdout).not.toContain('purge');
});

test("a filling DLQ leads with its source's cause, in diagnose and in check", async () => {
  const { queue, run } = await drill('bad-deploy');
  const [diagnosed, checked] = await Promise.all([run('diagnose', queue.dlq.name), run('check', queue.dlq.name)]);

  for (const { status, findings } of [diagnosed.json, checked.json.queues[0]]) {
    expect([status, findings[0].rule, findings[0].subject]).toEqual(['critical', 'function-failing', queue.name]);
    expect(findings.map(({ rule }) => rule)).not.toContain('poison-messages');
  }
});
