// Each set-up is given to us and, where it is installed, to the AWS CLI. Both must sign with the same key.
import { spawnSync } from 'node:child_process';
import { describe, expect } from 'vitest';
import { keysProfile, legacySsoProfile, NO_KEYS, roleProfile, START_URL, ssoProfile, test } from '../aws/fixtures.js';
import { runProgram } from '../support/cli.js';
import { cacheSsoToken, inAnHour, writeAwsFile } from '../support/sign-in.js';

const HAS_AWS_CLI = spawnSync('aws', ['--version']).status === 0;

const keys = (key) => `aws_access_key_id = ${key}\naws_secret_access_key = secret\n`;
const PROCESS = `credential_process = echo '{"Version":1,"AccessKeyId":"PROCESS","SecretAccessKey":"secret"}'\n`;
const ROLE = 'role_arn = arn:aws:iam::111122223333:role/own\n';
const OLD_KEYS = `[p]\n${keys('OLD')}`;
const WEB = { AWS_WEB_IDENTITY_TOKEN_FILE: '.aws/token', AWS_ROLE_ARN: 'arn:aws:iam::111122223333:role/web' };

/** `key` signs the call, `token` goes with it, and `source` signs for the role. With no `key`, no call is made. */
const SET_UPS = {
  'SSO beats old keys': { config: ssoProfile('p'), credentials: OLD_KEYS, key: 'SSO-fresh', token: 'token' },
  'so does the older SSO': { config: legacySsoProfile('p'), credentials: OLD_KEYS, key: 'SSO-fresh', token: 'token' },
  'so does SSO behind a role': {
    config: roleProfile('r', 'p') + ssoProfile('p'),
    credentials: OLD_KEYS,
    profile: 'r',
    key: 'ROLE-r',
    token: 'role-token',
    source: 'SSO-fresh',
  },
  'a web identity beats keys': {
    config: `${keysProfile('p')}${ROLE}web_identity_token_file = .aws/token`,
    key: 'ROLE-own',
    token: 'role-token',
  },
  'the credentials file beats a process': { config: `[profile p]\n${PROCESS}`, credentials: OLD_KEYS, key: 'OLD' },
  'a process beats keys in the config file': { config: keysProfile('p') + PROCESS, key: 'PROCESS' },
  'a token in one file stays apart from keys in the other': {
    config: `${keysProfile('p')}aws_session_token = stale`,
    credentials: OLD_KEYS,
    key: 'OLD',
  },
  'names in capitals': { credentials: `[p]\n${keys('UPPER').toUpperCase()}`, key: 'UPPER' },
  'colons, indents and CRLF': {
    credentials: '[p] ; mine\r\n  aws_access_key_id: COLON\r\n  aws_secret_access_key: secret\r\n',
    key: 'COLON',
  },
  'a quoted profile': { config: `[profile  'my prod']\n${keys('QUOTED')}`, profile: 'my prod', key: 'QUOTED' },
  'a quoted SSO session': {
    config: ssoProfile('p').replace('= p', '= my sso').replace('session p', 'session "my sso"'),
    key: 'SSO-fresh',
    token: 'token',
  },
  aws_security_token: { credentials: `${OLD_KEYS}aws_security_token = older`, key: 'OLD', token: 'older' },
  'a role that is its own source': {
    config: `${keysProfile('p')}${ROLE}source_profile = p`,
    key: 'ROLE-own',
    token: 'role-token',
    source: 'KEY-p',
  },
  'a role with no source does not fall back on its keys': { config: keysProfile('p') + ROLE },
  'half a key does not fall back on the container': { credentials: '[p]\naws_access_key_id = HALF' },
  '--profile rules out a web identity in the environment': {
    config: '[profile p]',
    env: WEB,
    key: 'CONTAINER',
    token: 'token',
  },
};

const signerOf = (call) => call?.headers.authorization?.match(/Credential=([^/]+)/)?.[1];

describe.for(Object.entries(SET_UPS))('%s', ([, setUp]) => {
  const { config = '', credentials = '', profile = 'p', key, token, source } = setUp;

  async function expectSigning(run, { aws, home, signIn }) {
    for (const [name, text] of Object.entries({ config, credentials, token: 'a-jwt' })) writeAwsFile(home, name, text);
    for (const session of ['p', 'my sso', START_URL]) {
      cacheSsoToken(home, session, { accessToken: 'fresh', expiresAt: inAnHour() });
    }
    const container = { AWS_CONTAINER_CREDENTIALS_FULL_URI: `${signIn.endpoint}/container` };
    // A call that set out for AWS would end at this proxy.
    const env = { ...NO_KEYS, ...signIn.env, ...container, HTTPS_PROXY: signIn.endpoint, ...setUp.env };
    await run(['--profile', profile, '--region', 'eu-west-1', '--endpoint-url', aws.endpoint], { home, env });
    const [call] = aws.calls;
    expect({
      key: signerOf(call),
      token: call?.headers['x-amz-security-token'],
      source: signerOf(signIn.calls.find(({ form }) => form.Action === 'AssumeRole')),
    }).toEqual({ key, token, source });
  }

  test('for us', ({ aws, home, signIn, cli }) =>
    expectSigning((flags, settings) => cli(['check', '--all', ...flags], settings), { aws, home, signIn }));

  test.skipIf(!HAS_AWS_CLI)('for the AWS CLI', ({ aws, home, signIn }) =>
    expectSigning((flags, settings) => runProgram('aws', ['sqs', 'list-queues', ...flags], settings), {
      aws,
      home,
      signIn,
    }),
  );
});
