// What a program that embeds us relies on.
import { expect, vi } from 'vitest';
import { connect } from '../../src/aws/session.ts';
import { STALL } from '../support/faults.js';
import { cacheSsoToken, inAnHour } from '../support/sign-in.js';
import { keysProfile, roleProfile, ssoProfile, test } from './fixtures.js';

const KEYS = Object.freeze({ accessKeyId: 'GIVEN', secretAccessKey: 'secret' });

test.for([KEYS, async () => KEYS])('given credentials beat all others: %#', async (credentials, { aws, configure }) => {
  configure(roleProfile('broken', 'absent'), { AWS_PROFILE: 'broken' });
  const session = await connect({ ...aws.options, credentials });
  await session.read('ListQueues', {});
  expect([aws.calls[0].accessKey, session.profile]).toEqual(['GIVEN', undefined]);
});

test('a provider that fails is not taken for a fault of the network', async ({ aws }) => {
  const session = await connect({ ...aws.options, credentials: () => Promise.reject(new Error('The vault is shut.')) });
  await expect(session.read('ListQueues', {})).rejects.toMatchObject({
    kind: 'credentials',
    message: 'Could not sign in: The vault is shut.',
  });
});

test('signing in to a profile prints nothing and leaves the environment alone', async ({ aws, configure }) => {
  configure(roleProfile('quiet', 'base') + keysProfile('base'));
  const before = { ...process.env };
  const spies = [vi.spyOn(process, 'emitWarning'), vi.spyOn(console, 'warn'), vi.spyOn(process.stderr, 'write')];
  await (await connect({ ...aws.options, profile: 'quiet' })).read('ListQueues', {});
  expect({ ...process.env }).toEqual(before);
  expect(spies.flatMap(({ mock }) => mock.calls)).toEqual([]);
  vi.restoreAllMocks();
});

test('a later connection sees a new SSO token, and new keys', async ({ aws, configure, home }) => {
  const use = async () => (await connect({ ...aws.options, profile: 'later' })).read('ListQueues', {});
  configure(ssoProfile('later'));
  await expect(use()).rejects.toThrow('expired');
  cacheSsoToken(home, 'later', { accessToken: 'new', expiresAt: inAnHour() });
  await use();
  configure(keysProfile('later'));
  await use();
  expect(aws.calls.map(({ accessKey }) => accessKey)).toEqual(['SSO-new', 'KEY-later']);
});

test('the signal ends a sign-in', async ({ aws, configure, signIn }) => {
  configure(roleProfile('aborted', 'base') + keysProfile('base'));
  signIn.silent = true;
  const stop = new AbortController();
  const connecting = connect({ ...aws.options, profile: 'aborted', signal: stop.signal });
  await vi.waitUntil(() => signIn.calls.length > 0, 10_000);
  stop.abort(new Error('No longer wanted.'));
  await expect(connecting).rejects.toThrow('No longer wanted.');
});

test('the signal ends the calls under way, and no more are sent', async ({ aws }) => {
  const stop = new AbortController();
  const session = await connect({ ...aws.options, timeout: 3600, signal: stop.signal });
  aws.intercept('*', () => {
    stop.abort();
    return STALL;
  });
  for (const name of ['ListQueues', 'DescribeAlarms']) {
    await expect(session.read(name, {})).rejects.toMatchObject({ kind: 'timeout' });
  }
  expect(aws.calls).toHaveLength(1);
});
