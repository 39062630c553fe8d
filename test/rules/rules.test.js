import { describe, expect, test } from 'vitest';
import { diagnose } from '../../src/engine/diagnosis/diagnose.ts';
import { RULES } from '../../src/engine/rules/index.ts';
import { ago, DENIED, MINUTE } from './a-queue.js';
import { CASES, firing } from './cases.js';

const diagnosed = (story, options) => diagnose(story.snapshot(options), story.preferences);
const findingOf = ({ findings }, id) => findings.find(({ rule }) => rule === id);

/** How to take each need away from a snapshot. */
const deny = (...parts) => parts.map(([holder, key]) => holder && Object.assign(holder, { [key]: DENIED }));
const eachConsumer = ({ consumers }, key) => deny(...consumers.data.map((consumer) => [consumer, key]));
const WITHOUT = {
  metrics: ({ queue }) => deny([queue, 'metrics']),
  history: (snapshot) => deny([snapshot, 'history']),
  mappings: (snapshot) => deny([snapshot, 'consumers']),
  functions: (snapshot) => eachConsumer(snapshot, 'function'),
  functionMetrics: (snapshot) => eachConsumer(snapshot, 'functionMetrics'),
  dlq: ({ dlq }) => deny([dlq, 'attributes']),
  dlqMetrics: ({ dlq }) => deny([dlq, 'metrics']),
  sources: ({ dlq }) => deny([dlq, 'sourceNames']),
  moveTasks: ({ dlq }) => deny([dlq, 'moveTasks']),
  alarms: (snapshot) => deny([snapshot, 'alarms']),
  tags: ({ queue }) => deny([queue, 'tags']),
};

function expectToSay(
  diagnosis,
  id,
  { since, slack = 5, run, first, aws, never, says, deadline, change, ended, steady, ...fields },
) {
  const finding = findingOf(diagnosis, id);
  expect(finding, `found ${diagnosis.findings.map(({ rule }) => rule)}`).toMatchObject(fields);
  if (fields.severity !== 'advice') expect(diagnosis.findings[0].rule).toBe(fields.causedBy ?? id);
  if (fields.severity !== 'advice') expect(finding.severity).not.toBe('advice');
  expect(finding.confirm.length).toBeGreaterThan(0);
  expect(finding.fix.length).toBeGreaterThan(0);
  expect(finding.endedAt !== undefined).toBe(ended ?? false);

  const awsText = [...finding.confirm, ...finding.fix].map((step) => step.aws?.join(' ')).join('\n');
  if (since) expect(Math.abs(finding.sinceAt - ago(since)) / MINUTE).toBeLessThanOrEqual(slack);
  if (run) expect(finding.fix.map(({ command }) => command)).toContainEqual(run);
  if (first) expect(diagnosis.findings[0].fix[0].command).toEqual(first);
  if (aws) expect(awsText).toContain(aws);
  if (never) expect(awsText).not.toContain(never);
  if (says) expect(`${finding.symptom} ${finding.rootCause}`).toContain(says);
  if (deadline) expect(finding.deadline.text).toContain(deadline);
  if (change) expect(finding.change).toContain(change);
}

test('every rule has cases of both kinds, and every case a rule', () => {
  expect(Object.keys(CASES).sort()).toEqual(RULES.map(({ id }) => id).sort());
  for (const { fires, quiet } of Object.values(CASES))
    expect(Object.keys(fires).length * Object.keys(quiet).length).toBeGreaterThan(0);
});

test('rules name only rules, and none gives way to itself through others', () => {
  const byId = new Map(RULES.map((rule) => [rule.id, rule]));
  const walk = (id, path) => {
    expect(path).not.toContain(id);
    for (const next of byId.get(id).yieldsTo ?? []) walk(next, [...path, id]);
  };
  for (const { id, explains = [] } of RULES) {
    expect(explains.filter((other) => !byId.has(other))).toEqual([]);
    walk(id, []);
  }
});

describe.each(RULES)('$id', ({ id }) => {
  test.each(firing(id))('fires: $name', ({ story, expected }) => {
    const diagnosis = diagnosed(story);
    expectToSay(diagnosis, id, expected);
    if ('since' in expected && !expected.since) expect(findingOf(diagnosis, id).sinceAt).toBeUndefined();
    if (expected.steady === false) return;
    expect(findingOf(diagnosed(story, { seed: 2, gapShare: 0.05 }), id)?.severity, 'with gaps').toBe(
      findingOf(diagnosis, id).severity,
    );
  });

  test.each(Object.entries(CASES[id].quiet))('stays quiet: %s', (_, story) => {
    for (const options of [{}, { seed: 2, gapShare: 0.05 }]) {
      const current = diagnosed(story, options).findings.filter(({ endedAt }) => endedAt === undefined);
      expect(
        current.map(({ rule }) => rule),
        JSON.stringify(options),
      ).not.toContain(id);
    }
  });

  test('with any one part missing, it still fires or says that it could not check', () => {
    const [{ story }] = firing(id);
    for (const [need, remove] of Object.entries(WITHOUT)) {
      const snapshot = story.snapshot();
      remove(snapshot);
      const { findings, unchecked, status } = diagnose(snapshot, story.preferences);

      const accountedFor = [...findings.map(({ rule }) => rule), ...unchecked.flatMap(({ rules }) => rules)];
      if (status !== 'unknown') expect(accountedFor, `without ${need}`).toContain(id);
      if (need === 'metrics') expect(status).not.toBe('ok');
    }
  });
});
