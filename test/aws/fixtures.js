import { vi } from 'vitest';
import { startSignIn, writeAwsFile } from '../support/sign-in.js';
import { testOn } from '../support/test.js';

/** `signIn` is the stub of the sign-in services. `configure` gives this process a config file and an environment. */
export const test = testOn('local-aws-sqs').extend({
  // biome-ignore lint/correctness/noEmptyPattern: vitest reads a fixture's needs from this pattern
  async signIn({}, use) {
    const stub = await startSignIn();
    await use(stub);
    stub.close();
  },
  async configure({ home, signIn }, use) {
    await use((config, env = {}) => {
      const files = { HOME: home, USERPROFILE: home, AWS_CONFIG_FILE: writeAwsFile(home, 'config', config) };
      const all = { ...files, AWS_PROFILE: undefined, ...signIn.env, ...env };
      for (const [name, value] of Object.entries(all)) vi.stubEnv(name, value);
    });
    vi.unstubAllEnvs();
  },
});

export const NO_KEYS = { AWS_ACCESS_KEY_ID: undefined, AWS_SECRET_ACCESS_KEY: undefined };

export const keysProfile = (name, key = `KEY-${name}`) =>
  `[profile ${name}]\naws_access_key_id = ${key}\naws_secret_access_key = profile-secret\n`;

export const roleProfile = (name, source, rest = '') =>
  `[profile ${name}]\nrole_arn = arn:aws:iam::111122223333:role/${name}\nsource_profile = ${source}\n${rest}\n`;

const SSO_ROLE = 'sso_account_id = 111122223333\nsso_role_name = oncall\n';
export const START_URL = 'https://example.invalid/start';
const SSO_PORTAL = `sso_start_url = ${START_URL}\nsso_region = eu-west-1\n`;

/** Its session has the profile's name. */
export const ssoProfile = (name) =>
  `[profile ${name}]\nsso_session = ${name}\n${SSO_ROLE}[sso-session ${name}]\n${SSO_PORTAL}`;
export const legacySsoProfile = (name) => `[profile ${name}]\n${SSO_ROLE}${SSO_PORTAL}`;
