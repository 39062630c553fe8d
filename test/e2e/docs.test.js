import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { split } from 'shlex';
import { expect, test } from 'vitest';
import { generatedPages } from '../../scripts/docs/pages.js';
import { runProgram } from '../support/cli.js';
import { testOn } from '../support/test.js';
import { HEALTHY, publish, withDeadLetters } from './guard/scenes.js';

const read = (path) => readFileSync(path, 'utf8').replaceAll('\r\n', '\n');
const examples = [...read('README.md').matchAll(/```sh\n([\s\S]*?)```/g)].flatMap(([, block]) =>
  block.trim().split('\n'),
);
const wordsOf = (line) => split(line.replace(/ +#.*/, ''));

test('the generated pages are current; if not, run "npm run docs"', async () => {
  for (const [path, content] of Object.entries(await generatedPages())) expect(read(path), path).toBe(content);
});

test('every link in the docs leads to a file, and to a heading in it', () => {
  for (const page of [
    'README.md',
    ...readdirSync('docs')
      .filter((name) => name.endsWith('.md'))
      .map((name) => join('docs', name)),
  ]) {
    for (const [link, file, anchor] of read(page).matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g)) {
      const target = file ? join(dirname(page), file) : page;
      expect(existsSync(target), `${page}: ${link}`).toBe(true);
      const headings = read(target).match(/(?<=^#+ ).*/gm) ?? [];
      const anchors = headings.map((heading) =>
        heading
          .toLowerCase()
          .replace(/[^\w -]/g, '')
          .replaceAll(' ', '-'),
      );
      if (anchor) expect(anchors, `${page}: ${link}`).toContain(anchor);
    }
  }
});

test("the README's first command runs the demo", async () => {
  const [program, ...args] = wordsOf(examples[0].replace('npm ci && ', ''));
  const { code, stdout } = await runProgram(program, args, { cwd: process.cwd() });
  expect([code, stdout]).toEqual([0, expect.stringContaining('visibility-too-short')]);
});

testOn('local-aws-sqs')("the README's examples do what it says", async ({ aws, cli }) => {
  const { orders } = await withDeadLetters(aws, ['{"sku":null}'], { maxReceives: 5 });
  aws.lambda.addConsumer(orders);
  publish(aws, orders, HEALTHY);
  const results = [];
  for (const line of examples.filter((example) => example.startsWith('sqs-triage ')))
    results.push(await cli(wordsOf(line).slice(1)));

  expect(results.map(({ code }) => code)).toEqual([1, 1, 0, 0]);
  expect(results.map(({ stdout, stderr }) => stdout + stderr)).toEqual(
    [/dead-letters-waiting/, /WARNING.*orders/, /sku/, /dry run/i].map((pattern) => expect.stringMatching(pattern)),
  );
});
