import { afterEach, expect, test, vi } from 'vitest';
import { invocationOf } from '../../src/cli/options.ts';

afterEach(() => vi.unstubAllEnvs());

const LOCAL = 'http://localhost:4566';
const EACH = { AWS_ENDPOINT_URL_SQS: LOCAL, AWS_ENDPOINT_URL_CLOUDWATCH: LOCAL, AWS_ENDPOINT_URL_LAMBDA: LOCAL };

test.for([
  [{}, { AWS_PROFILE: 'prod', AWS_ACCESS_KEY_ID: '' }, { profile: 'prod' }],
  [{}, { AWS_PROFILE: 'prod', AWS_ACCESS_KEY_ID: 'of-another-account' }, {}],
  [{ profile: 'dev' }, { AWS_PROFILE: 'prod' }, { profile: 'dev' }],
  [{}, { AWS_PROFILE: '', AWS_ENDPOINT_URL: '' }, {}],
  [{}, { AWS_ENDPOINT_URL: LOCAL }, { endpointUrl: LOCAL }],
  [{}, EACH, { endpointUrl: LOCAL }],
  [{}, { AWS_ENDPOINT_URL_SQS: LOCAL }, {}],
  [{}, { AWS_ENDPOINT_URL: LOCAL, AWS_ENDPOINT_URL_SQS: 'http://localhost:9324' }, {}],
  [{}, { AWS_ENDPOINT_URL: LOCAL, AWS_IGNORE_CONFIGURED_ENDPOINT_URLS: 'true' }, {}],
  [{ endpointUrl: 'http://me:hunter2@localhost:1/?key=hunter2' }, EACH, { endpointUrl: 'http://localhost:1' }],
])('after %j with %j, a printed command carries %j', ([flags, env, carried]) => {
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  expect(invocationOf(flags, 'eu-west-1')).toEqual({ program: ['sqs-triage'], region: 'eu-west-1', ...carried });
});
