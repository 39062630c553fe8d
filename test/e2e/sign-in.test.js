import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect } from 'vitest';
import { keysProfile, roleProfile, ssoProfile, test } from '../aws/fixtures.js';
import { loopbackCertificate, startProxy, startTls } from '../support/proxy.js';
import { cacheSsoToken, inAnHour, MFA_CODE, writeAwsFile } from '../support/sign-in.js';

const MFA_PROFILE = roleProfile('admin', 'base', 'mfa_serial = arn:aws:iam::111122223333:mfa/me') + keysProfile('base');
const DIAGNOSE = ['diagnose', 'orders', '--profile', 'admin'];

describe.concurrent('the built CLI', () => {
  test('asks once for an MFA code, with no spinner over it and no timeout on it', async ({
    aws,
    home,
    signIn,
    terminal,
  }) => {
    await aws.createQueue('orders');
    writeAwsFile(home, 'config', MFA_PROFILE);
    const run = terminal([...DIAGNOSE, '--timeout', '3'], { env: signIn.env });
    await run.waitFor('mfa/me: ');
    await sleep(3100);
    expect(run.output()).toMatch(/mfa\/me: $/);
    run.type(`${MFA_CODE}\r`);
    const { output } = await run.exited;
    expect(output.match(/MFA code/g)).toHaveLength(1);
    expect(output).not.toContain('Error');
    expect(new Set(aws.calls.map(({ accessKey }) => accessKey))).toEqual(new Set(['ROLE-admin']));
  });

  test('ends at Ctrl-C on that prompt', async ({ aws, home, signIn, terminal }) => {
    writeAwsFile(home, 'config', MFA_PROFILE);
    const run = terminal(DIAGNOSE, { env: signIn.env });
    await run.waitFor('mfa/me: ');
    run.type('\x03');
    expect([(await run.exited).code, aws.calls, signIn.calls]).toEqual([3, [], []]);
  });

  test('signs in through SSO, a role, a proxy and a private CA, and logs no secret', async ({
    aws,
    home,
    signIn,
    cli,
    onTestFinished,
  }) => {
    const certificate = await loopbackCertificate();
    const servers = await Promise.all([
      startProxy(),
      ...[aws, signIn].map(({ endpoint }) => startTls(certificate, endpoint)),
    ]);
    for (const { close } of servers) onTestFinished(close);
    const [proxy, front, portal] = servers;
    await aws.createQueue('orders');
    writeAwsFile(home, 'config', roleProfile('admin', 'portal') + ssoProfile('portal'));
    cacheSsoToken(home, 'portal', { accessToken: 'sso-token', expiresAt: inAnHour() });

    const { stdout, stderr } = await cli([...DIAGNOSE, '--debug'], {
      env: {
        ...signIn.endpointsAt(portal.endpoint),
        AWS_ENDPOINT_URL: front.endpoint,
        HTTPS_PROXY: `http://me:proxy-secret@${proxy.address}`,
        AWS_CA_BUNDLE: writeAwsFile(home, 'ca.pem', certificate.cert),
      },
    });

    expect(new Set(aws.calls.map(({ accessKey }) => accessKey))).toEqual(new Set(['ROLE-admin']));
    expect(new Set(proxy.seen.map(({ url }) => `https://${url}`))).toEqual(new Set([front.endpoint, portal.endpoint]));
    expect(stderr.trim().split('\n').slice(1)).toEqual(
      aws.calls.map(() => expect.stringMatching(/^debug .* \d+ ms {2}\w+:\w+ /)),
    );
    expect(stdout + stderr).not.toMatch(/-secret|-token|ROLE-|SSO-|AKIA/);
  });

  test('does not outlive its timeout for a sign-in that never ends', async ({ home, signIn, cli }) => {
    writeAwsFile(home, 'config', roleProfile('admin', 'base') + keysProfile('base'));
    signIn.silent = true;
    const { code, stderr } = await cli([...DIAGNOSE, '--timeout', '0.3'], { env: signIn.env });
    expect([code, stderr]).toEqual([3, expect.stringContaining('took too long')]);
  });
});
