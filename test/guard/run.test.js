import { expect, onTestFinished, test, vi } from 'vitest';
import { Guard } from '../../src/guard/run.ts';

vi.mock('../../src/guard/journal.ts');

const plan = { action: 'test', summary: 'Test.', queue: { name: 'orders', arn: 'arn:aws:sqs:r:1:orders', url: '' } };
const blind = { id: 'blind', reason: 'Denied.', kind: 'unchecked' };

function guard(flags, ask) {
  const call = vi.fn(async () => ({}));
  const operator = { signal: new AbortController().signal, show() {}, ask, working: (_, work) => work(() => {}) };
  return { call, guard: new Guard({ read: call, write: call }, flags, operator, { program: [] }) };
}

async function decide(consent, refusals, flags, ask) {
  const apply = async () => ({ outcome: 'done', summary: '' });
  const ending = await guard(flags, ask).guard.run(async () => ({ plan, consent, refusals, apply }));
  return ending.refusals?.[0].id ?? ending.outcome;
}

test.each([
  ['name', [], { yes: true }, undefined, 'no-consent'],
  ['name', [], { yes: true }, 'y', 'declined'],
  ['name', [], {}, ' orders ', 'done'],
  ['name', [], { confirm: 'Orders' }, 'orders', 'wrong-name'],
  ['name', [], { confirm: 'Orders', dryRun: true }, undefined, 'wrong-name'],
  ['name', [], { confirm: 'orders' }, undefined, 'done'],
  ['name', [blind], { confirm: 'orders' }, undefined, 'blind'],
  ['none', [], {}, undefined, 'done'],
  ['none', [blind], {}, undefined, 'no-consent'],
  ['none', [blind], { force: ['blind'] }, undefined, 'done'],
  ['yes', [blind], { dryRun: true }, undefined, 'planned'],
  ['yes', [blind], { dryRun: true, yes: true }, undefined, 'blind'],
])('consent %s with %j, %j and the answer %j: %s', async (consent, refusals, flags, answer, expected) => {
  expect(await decide(consent, refusals, flags, answer && (async () => answer))).toBe(expected);
});

test('a yes to an old plan does not count', async () => {
  onTestFinished(() => vi.useRealTimers());
  const lateYes = async () => {
    vi.setSystemTime(Date.now() + 3_600_000);
    return 'y';
  };
  expect(await decide('yes', [], {}, lateYes)).toBe('changed-since-plan');
});

test('an action cannot write while it plans', async () => {
  const { guard: planning, call } = guard({ yes: true });
  const attempt = planning.run(({ aws }) => (aws.write ?? aws.read)('PurgeQueue', {}));
  await expect(attempt).rejects.toThrow('not a read');
  expect(call).not.toHaveBeenCalled();
});
