import { readFileSync, writeFileSync } from 'node:fs';
import { describe } from 'vitest';
import { testOn } from '../../support/test.js';
import { deadLetters, numbered, unattended } from './scenes.js';

const test = testOn('stub');
const actionsIn = async (cli, queue) =>
  (await cli(['history', queue, '--json'])).json.entries.map(({ plan }) => plan.action);

describe.concurrent('history', () => {
  test('keeps a reason as text, and folds peeks into one line', async ({ aws, cli, expect }) => {
    await deadLetters(aws, numbered(3));
    await cli(unattended('set-retention orders-dlq 14d', '--reason', ' INC-7 \u001b[2J '));
    for (let peeks = 0; peeks < 2; peeks += 1) await cli(['peek', 'orders-dlq', '--limit', '1']);
    const { stdout } = await cli(['history', '--limit', '1']);

    expect((await cli(['history', '--json'])).json.entries.at(-1).reason).toBe('INC-7 \u001b[2J');
    expect(stdout).toMatch(/Reason +INC-7 \\u001b\[2J/);
    expect(stdout.match(/^.*peek.*$/gm)).toEqual([expect.stringMatching(/^2 peeks of orders-dlq, the last at/)]);
  });

  test('does not take the next flag for a reason', async ({ aws, cli, expect }) => {
    await deadLetters(aws, numbered(3));

    expect([(await cli(unattended('redrive orders --reason --dry-run'))).code, aws.writes]).toEqual([3, []]);
  });

  test('of a queue has the redrives and restores into it, from any release', async ({ aws, cli, expect }) => {
    await deadLetters(aws, numbered(3));
    await cli(unattended('redrive orders-dlq --limit 1'));
    await cli(unattended('purge orders-dlq --archive kept.jsonl'));
    await cli(unattended('restore kept.jsonl --to orders'));
    expect(await actionsIn(cli, 'orders')).toEqual(['restore', 'redrive']);

    const { journal } = (await cli(['history', '--json'])).json;
    writeFileSync(journal, readFileSync(journal, 'utf8').replaceAll('"destinations":["orders"],', ''));
    expect([await actionsIn(cli, 'orders'), await actionsIn(cli, 'order')]).toEqual([['restore', 'redrive'], []]);
  });
});
