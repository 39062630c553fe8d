import { expect, test } from 'vitest';
import { BUILT_CLI, diagnoseWith } from './cli.js';
import { diagnoseDirectly, takeSnapshot } from './direct.js';
import { CASES, SETS } from './sets.js';
import { simulate, simulateUntil } from './simulate.js';

/** Words and times differ between the real clock and the fixed one. */
const gist = ({ report, fault }) => ({
  fault,
  findings: report.findings.map(({ rule, severity, confidence, errors, changes }) => [
    rule,
    severity,
    confidence,
    errors?.[0]?.type,
    changes?.[0]?.who,
  ]),
});

test.each(['bad-deploy', 'deploy-throws', 'service-crash-loop'])(
  '%s reads the same directly as through the built program',
  async (name) => {
    const story = simulate(name, 1);
    const direct = gist(await diagnoseDirectly(story));
    expect(direct.findings).not.toEqual([]);
    expect(direct).toEqual(gist(await diagnoseWith(BUILT_CLI, story)));
  },
);

test('a story that is looked at on the way ends as it would have', async () => {
  const whole = simulate('mapping-disabled', 1);
  const stepped = whole.replay();
  for (const hours of [1, 3, 5]) {
    stepped.world.run(hours * 3600);
    await takeSnapshot(stepped);
  }
  stepped.world.run();
  expect((await takeSnapshot(stepped)).snapshot).toEqual((await takeSnapshot(whole)).snapshot);
});

test('an earlier minute has its own settings, counts and lag', async () => {
  const before = await diagnoseDirectly(simulateUntil('mapping-disabled', 1, -2));
  expect(before.report.status).toBe('ok');

  const story = simulateUntil('mapping-disabled', 1, 10);
  const { attributes, metrics } = (await takeSnapshot(story)).snapshot.queue;
  expect(attributes.data.waiting).toBeGreaterThan(0);
  expect(attributes.data.waiting).toBeLessThan(simulate('mapping-disabled', 1).expected.queue.counts.visible / 3);
  const late = metrics.data.sent.length - 1 - metrics.data.sent.findLastIndex((sent) => sent !== null);
  expect(late).toBeGreaterThanOrEqual(story.world.quirks.lagMinutes);
});

test('no two sets have a case of the same name', () => {
  expect(Object.values(SETS).flatMap(Object.keys)).toEqual(Object.keys(CASES));
});
