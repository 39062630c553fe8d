import { Chalk } from 'chalk';
import { median } from 'd3-array';
import { beforeAll, expect, test } from 'vitest';
import { takeSnapshot } from './direct.js';
import { isHealthy } from './judge.js';
import { importSource } from './product.js';
import { casesIn } from './sets.js';
import { simulate } from './simulate.js';

const SEED = 1;
const [COLUMNS, ROWS_ABOVE_PROMPT] = [80, 23];
const STATUS = /^(OK|WARNING|CRITICAL|UNKNOWN) /;

const incidents = [];

/** Simulating every story takes half a minute on an idle core. */
beforeAll(async () => {
  const { reportOf } = await importSource('src/commands/diagnose/report/report.ts');
  const { renderText } = await importSource('src/commands/diagnose/report/text.ts');
  const screen = { columns: COLUMNS, unicode: true, paint: new Chalk({ level: 0 }) };
  for (const name of casesIn(['playbook', 'field', 'trail'])) {
    const story = simulate(name, SEED);
    if (isHealthy(story.expected)) continue;
    const { snapshot, options } = await takeSnapshot(story);
    const report = reportOf(snapshot, { symptom: options.symptom });
    const linesWith = (endpointUrl) => {
      const invocation = { program: ['sqs-triage'], region: story.world.region, endpointUrl };
      return renderText(report, { screen, invocation }).split('\n');
    };
    incidents.push({ name, linesWith });
  }
}, 600_000);

test("a DLQ's report says that its verdict is about its source, and shows the way through that", () => {
  const text = incidents
    .find(({ name }) => name === 'paged-by-the-dlq')
    .linesWith()
    .join(' ')
    .replace(/ +/g, ' ');
  expect(text).toMatch(/In its source, (\S+), messages .* \1 → Lambda [^→]+ → \S+ \(a DLQ\) function-failing in \1 /);
});

const ENDPOINTS = [
  ['at AWS', undefined],
  ['with a custom endpoint', 'http://127.0.0.1:45678'],
];

test.each(ENDPOINTS)('the usual incident takes at most 26 lines, %s', (_, endpoint) => {
  const lengths = incidents.map(
    ({ linesWith }) => linesWith(endpoint).filter((line) => !/^ +--endpoint-url \S+$/.test(line)).length,
  );
  expect(lengths.length).toBeGreaterThan(60);
  expect(median(lengths)).toBeLessThanOrEqual(26);
});

test.each(ENDPOINTS)('every incident leaves its status on a screen of 80 by 24, %s', (_, endpoint) => {
  const asShown = (line) => line.match(new RegExp(`.{1,${COLUMNS}}`, 'g')) ?? [''];
  const scrolledOff = incidents.filter(({ linesWith }) => {
    const visible = linesWith(endpoint).flatMap(asShown).slice(-ROWS_ABOVE_PROMPT);
    return !visible.some((line) => STATUS.test(line));
  });
  expect(scrolledOff.map(({ name }) => name)).toEqual([]);
});
