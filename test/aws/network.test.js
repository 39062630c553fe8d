import { describe, expect } from 'vitest';
import { proxyFor } from '../../src/aws/network.ts';
import { connect } from '../../src/aws/session.ts';
import { loopbackCertificate, startProxy, startTls } from '../support/proxy.js';
import { anHourAgo, cacheSsoToken, writeAwsFile } from '../support/sign-in.js';
import { test as base, keysProfile, roleProfile, ssoProfile } from './fixtures.js';

const certificate = await loopbackCertificate();

const test = base.extend({
  async secure({ aws, signIn, home }, use) {
    const [front, portal] = await Promise.all([aws, signIn].map(({ endpoint }) => startTls(certificate, endpoint)));
    await use({
      bundle: writeAwsFile(home, 'ca.pem', certificate.cert),
      front: front.endpoint,
      portal: portal.endpoint,
      list: async (options) =>
        (await connect({ ...aws.options, endpointUrl: front.endpoint, ...options })).read('ListQueues', {}),
    });
    front.close();
    portal.close();
  },
  async proxyIn({ onTestFinished }, use) {
    await use(async (mode) => {
      const proxy = await startProxy(mode);
      onTestFinished(proxy.close);
      return proxy;
    });
  },
});

describe('a private CA', () => {
  test('is not trusted until it is named', async ({ aws, secure, configure }) => {
    await expect(secure.list()).rejects.toMatchObject({
      kind: 'unreachable',
      hint: expect.stringContaining('AWS_CA_BUNDLE'),
    });
    expect(aws.calls).toEqual([]);
    configure('', { AWS_CA_BUNDLE: secure.bundle });
    await secure.list();
    expect(aws.calls).toHaveLength(1);
  });

  test('can be named in the profile', async ({ aws, secure, configure }) => {
    configure(`[default]\nca_bundle = ${secure.bundle}`);
    await secure.list();
    expect(aws.calls).toHaveLength(1);
  });

  test('in a file that is missing is an error', async ({ secure, configure }) => {
    configure('', { AWS_CA_BUNDLE: `${secure.bundle}.old` });
    await expect(secure.list()).rejects.toThrow(/^Could not read the CA bundle .*ca\.pem\.old/);
  });
});

describe('a proxy', () => {
  test('carries the calls to SSO, OIDC and STS too', async ({ aws, secure, signIn, configure, home, proxyIn }) => {
    const proxy = await proxyIn('open');
    configure(roleProfile('proxied', 'portal') + ssoProfile('portal'), {
      ...signIn.endpointsAt(secure.portal),
      HTTPS_PROXY: `http://me:p%40ss@${proxy.address}`,
      AWS_CA_BUNDLE: secure.bundle,
    });
    const client = { clientId: 'id', clientSecret: 'secret', refreshToken: 'refresh' };
    cacheSsoToken(home, 'portal', { accessToken: 'stale', expiresAt: anHourAgo(), ...client });

    await secure.list({ profile: 'proxied' });

    expect(aws.calls[0].accessKey).toBe('ROLE-proxied');
    expect(signIn.calls.map(({ path }) => path)).toEqual(['/token', '/federation/credentials', '/']);
    expect(new Set(proxy.seen.map(({ url }) => url)).size).toBe(2);
    expect(proxy.seen[0].authorization).toBe(`Basic ${btoa('me:p@ss')}`);
  });

  test('keeps its tunnel for the next call', async ({ aws, secure, configure, proxyIn }) => {
    const proxy = await proxyIn('open');
    configure('', { HTTPS_PROXY: proxy.address, AWS_CA_BUNDLE: secure.bundle });
    const session = await connect({ ...aws.options, endpointUrl: secure.front });
    for (let call = 0; call < 5; call++) await session.read('ListQueues', {});
    expect([proxy.seen.length, aws.calls.length]).toEqual([1, 5]);
  });

  test('carries plain HTTP, unless NO_PROXY names the host', async ({ aws, configure, proxyIn }) => {
    const proxy = await proxyIn('open');
    for (const NO_PROXY of ['', 'localhost, 127.0.0.1']) {
      configure('', { http_proxy: proxy.address, NO_PROXY });
      await (await connect(aws.options)).read('ListQueues', {});
    }
    expect([proxy.seen.length, aws.calls.length]).toEqual([1, 2]);
  });

  test('that refuses is named, without its password', async ({ secure, configure, proxyIn }) => {
    configure('', { HTTPS_PROXY: `me:hunter2@${(await proxyIn('refusing')).address}` });
    const { kind, message, hint } = await secure.list().catch((error) => error);
    expect([kind, message, hint]).toEqual([
      'unreachable',
      expect.stringContaining('407'),
      expect.stringContaining('HTTPS_PROXY'),
    ]);
    expect(message + hint).not.toContain('hunter2');
  });

  test('that is silent times out', async ({ secure, configure, proxyIn }) => {
    configure('', { HTTPS_PROXY: (await proxyIn('silent')).address });
    await expect(secure.list({ timeout: 0.2 })).rejects.toMatchObject({ kind: 'timeout' });
  });

  test('of another kind is refused, not gone around', async ({ aws, secure, configure }) => {
    configure(keysProfile('default'), { HTTPS_PROXY: 'socks5://127.0.0.1', AWS_CA_BUNDLE: secure.bundle });
    await expect(secure.list()).rejects.toThrow('HTTPS_PROXY is not an http or https URL.');
    expect(aws.calls).toEqual([]);
  });

  test.for([
    ['', true],
    ['*', false],
    ['amazonaws.com', false],
    ['localhost,.AMAZONAWS.com', false],
    ['*.amazonaws.com', false],
    ['sqs.eu-west-1.amazonaws.com:443', false],
    ['sqs.eu-west-1.amazonaws.com:8443', true],
    ['aws.com,,', true],
  ])('with NO_PROXY=%j is used: %s', ([NO_PROXY, used], { configure }) => {
    configure('', { HTTPS_PROXY: 'proxy.invalid:3128', NO_PROXY });
    const proxy = proxyFor({ protocol: 'https:', hostname: 'sqs.eu-west-1.amazonaws.com', port: 443 });
    expect(proxy?.href).toBe(used ? 'http://proxy.invalid:3128/' : undefined);
  });
});
