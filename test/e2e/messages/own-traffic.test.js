import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe } from 'vitest';
import { createPair, fill, writeArchive } from '../../messages/queues.js';
import { testOn } from '../../support/test.js';
import { HEALTHY, minutesAgo, publish } from '../guard/scenes.js';

const test = testOn('fauxqs');
const dryRun = (command) => [...command.split(' '), '--dry-run', '--json'];

/** Writes a run on `queue` into the journal, timed in minutes ago. With no `until` it was killed. */
async function journal(cli, queue, { action, from, until, seconds }) {
  const path = (await cli(['history', '--json'])).json.journal;
  const line = (event, minutes) => ({ journalVersion: 1, id: 'run', event, at: new Date(minutesAgo(minutes) * 1000) });
  const plan = { action, seconds, queue, summary: '', account: '', region: '', changes: [], notes: [], warnings: [] };
  const lines = [
    { ...line('started', from), plan },
    ...(until === undefined ? [] : [{ ...line('ended', until), outcome: 'done', summary: '', counts: {} }]),
  ];
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, lines.map((each) => `${JSON.stringify(each)}\n`).join(''));
}

async function orders(aws, figures) {
  const { source } = await createPair(aws);
  await fill(aws, source, ['a']);
  publish(aws, source, figures);
  return source;
}

describe.concurrent("this machine's own traffic", () => {
  test.for([
    ['a purge is no consumer', { action: 'purge', from: 10, until: -2 }, 8, []],
    ['nor is one that was killed', { action: 'purge', from: 8, seconds: 3000 }, 6, []],
    ['a restore hides no consumer', { action: 'restore', from: 500, until: -2 }, 999, ['consumer-active']],
    ['nor does a peek', { action: 'peek', from: 10, until: -2 }, 8, ['consumer-active']],
  ])('%s', async ([, run, deletingMinutes, ids], { aws, cli, expect }) => {
    const source = await orders(aws, (ago) => (ago < deletingMinutes ? { received: 100, deleted: 100 } : {}));
    await journal(cli, source, run);
    expect((await cli(dryRun('purge orders --no-archive'))).json.refusals.map(({ id }) => id)).toEqual(ids);
  });

  test("a purge's speed is not the consumer's capacity", async ({ aws, cli, home, expect }) => {
    const burst = { ...HEALTHY, sent: 720, received: 720, deleted: 720 };
    const purge = { ...HEALTHY, received: 90_000, deleted: 90_000 };
    const source = await orders(aws, (ago) => (ago === 20 ? purge : ago >= 100 && ago < 110 ? burst : HEALTHY));
    writeArchive(join(home, 'old.jsonl'), source, ['x']);
    await journal(cli, source, { action: 'purge', from: 22, until: 18 });
    expect((await cli(dryRun('restore old.jsonl'))).json.plan.notes[0]).toContain('at 12 a second');
  });

  test('a peek is no rival to a filtered trigger', async ({ aws, cli, expect }) => {
    const source = await orders(aws, (ago) => (ago === 10 ? { received: 50 } : {}));
    const FilterCriteria = { Filters: [{ Pattern: '{}' }] };
    aws.lambda.addConsumer(source, { State: 'Disabled', LastModified: minutesAgo(30), FilterCriteria });
    await journal(cli, source, { action: 'peek', from: 12, until: 8 });
    expect((await cli(dryRun('resume orders'))).json.outcome).toBe('planned');
  });
});
