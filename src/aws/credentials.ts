import { defaultProvider } from '@aws-sdk/credential-provider-node';
import { getProfileName } from '@smithy/core/config';
import type { AwsCredentialIdentityProvider } from '@smithy/types';
import pLimit from 'p-limit';
import { messageOf, UserError } from '../output/errors.ts';
import { shellLine } from '../output/shell.ts';
import { variable } from './environment.ts';
import { quote, SignInFailure } from './failure.ts';
import type { Identity } from './identity.ts';
import { type Network, networkHint } from './network.ts';
import type { Settings } from './settings.ts';

/** Clears the screen of spinners while `work` runs, and lets it ask the user a question. */
export type Terminal = <Result>(
  work: (ask: (question: string) => Promise<string>) => Promise<Result>,
) => Promise<Result>;

interface SignIn {
  settings: Settings;
  identity: Identity;
  network: Network;
  timeoutSeconds: number;
  terminal: Terminal | undefined;
}

/** `invalidate` lets the SDK renew credentials that AWS has called expired. */
type Provider = AwsCredentialIdentityProvider & { invalidate?: unknown };

const SILENT = { debug() {}, info() {}, warn() {}, error() {} };
const NETWORK_FAULT = /\b(ECONN[A-Z]+|ENOTFOUND|EAI_AGAIN|ETIMEDOUT|E[A-Z]+UNREACH)\b|certificate|socket hang up/;
const SESSION_ENDED = /aws sso login|re-?authenticate|Failed to load token|UnauthorizedException/;

const signedIn = new Map<string, Promise<Provider>>();
const oneAtATime = pLimit(1);

/** Working credentials. A profile signs in once, however many services and regions use it. */
export function signIn(request: SignIn): Promise<Provider> {
  const { identity, settings } = request;
  if (identity.source === 'environment') return environmentKeys();
  const provider = signedIn.get(settings.profileName) ?? oneAtATime(() => firstSignIn(request));
  signedIn.set(settings.profileName, provider);
  return provider;
}

async function environmentKeys(): Promise<Provider> {
  const accessKeyId = variable('AWS_ACCESS_KEY_ID') ?? '';
  const secretAccessKey = variable('AWS_SECRET_ACCESS_KEY');
  if (!secretAccessKey) {
    throw new SignInFailure('AWS_ACCESS_KEY_ID is set, but AWS_SECRET_ACCESS_KEY is not.', 'Set both, or neither.');
  }
  const keys = { accessKeyId, secretAccessKey, sessionToken: variable('AWS_SESSION_TOKEN', 'AWS_SECURITY_TOKEN') };
  return async () => keys;
}

async function firstSignIn(request: SignIn): Promise<Provider> {
  const { settings, identity, terminal, timeoutSeconds } = request;
  // The SDK's own clients for STS and SSO look for their endpoints in this profile and no other.
  if (getProfileName({}) !== settings.profileName) process.env.AWS_PROFILE = settings.profileName;
  const provider = explained(await providerFor(request, await askForCodes(request)), request);
  // A credential_process may prompt, and then only the user can say how long is too long.
  if (terminal && identity.source === 'process') await terminal(() => provider());
  else await within(timeoutSeconds, provider());
  return provider;
}

async function askForCodes({ identity, settings, terminal }: SignIn): Promise<[serial: string, code: string][]> {
  if (identity.mfaSerials.length === 0) return [];
  if (!terminal) {
    const exportKeys = ['aws', 'configure', 'export-credentials', '--format', 'env', '--profile', settings.profileName];
    throw new SignInFailure(
      `Profile ${settings.profileName} needs an MFA code, and there is no terminal to ask on.`,
      `Run this at a terminal, or use the keys that this prints:\n${shellLine(exportKeys)}`,
    );
  }
  return terminal(async (ask) => {
    const codes: [string, string][] = [];
    for (const serial of identity.mfaSerials) {
      const code = (await ask(`MFA code for ${serial}: `)).replace(/\s/g, '');
      if (!/^\d{6}$/.test(code))
        throw new SignInFailure('No MFA code of six digits was given.', 'Run the command again.');
      codes.push([serial, code]);
    }
    return codes;
  });
}

async function providerFor({ settings, identity, network }: SignIn, codes: [string, string][]): Promise<Provider> {
  const { profileName: profile, region } = settings;
  const init = {
    profile,
    logger: SILENT,
    clientConfig: { requestHandler: network },
    parentClientConfig: { region, requestHandler: network },
  };
  if (identity.source === 'host') return defaultProvider(init);
  if (!identity.fromProfile) return (await import('@aws-sdk/credential-provider-web-identity')).fromTokenFile(init);
  // The default chain would go on from a profile that fails to the instance's role, which is someone else.
  const { fromIni } = await import('@aws-sdk/credential-provider-ini');
  return fromIni({
    ...init,
    // A later renewal gets no code: a prompt in the middle of a move would leave its messages held.
    async mfaCodeProvider(wanted) {
      const index = codes.findIndex(([serial]) => serial === wanted);
      if (index < 0) throw new Error('The MFA session has ended.');
      return codes.splice(index, 1)[0]?.[1] ?? '';
    },
  });
}

function failureOf(error: unknown, { identity, settings }: SignIn): SignInFailure {
  if (error instanceof UserError) return new SignInFailure(error.message, error.hint);
  // Node puts a failed process's command line, which may hold a secret, above what the process said.
  const output = messageOf(error).replace(/^Command failed: .*/, '');
  const said = quote(output.trim() || 'its process failed.');
  const who = identity.fromProfile ? ` with profile ${settings.profileName}` : '';
  const failure = (why: string, hint: string) =>
    new SignInFailure(`Could not sign in${who}: ${why}`, hint, { cause: error });

  if (NETWORK_FAULT.test(said)) return failure(said, networkHint(said));
  if (/AssumeRole/.test(said)) return failure(said, 'Check role_arn, and that the role trusts you.');
  if (/from any providers/.test(said)) return failure('no AWS credentials were found.', identity.renewal);
  const ended = ['sso', 'login'].includes(identity.source) && SESSION_ENDED.test(said);
  return failure(ended ? 'its session has expired, or was never started.' : said, identity.renewal);
}

/** The same provider, failing in words for the user. */
function explained(provider: Provider, request: SignIn): Provider {
  // An `aws login` session is renewed in the caller's region, unless it has its own.
  const callerClientConfig = { region: async () => request.settings.region };
  const wrapped: Provider = (properties) =>
    provider({ ...properties, callerClientConfig }).catch((error) => Promise.reject(failureOf(error, request)));
  return Object.defineProperties(wrapped, {
    memoized: { value: true, writable: true },
    invalidate: { get: () => provider.invalidate },
  });
}

function within(seconds: number, work: Promise<unknown>): Promise<unknown> {
  return new Promise((resolve, reject) => {
    const late = () => reject(new SignInFailure('Signing in to AWS took too long.', networkHint('')));
    const timer = setTimeout(late, seconds * 1000);
    work.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}
