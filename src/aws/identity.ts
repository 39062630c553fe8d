import { shellLine } from '../output/shell.ts';
import { usesEnvironmentKeys, variable } from './environment.ts';
import type { Profile, Settings } from './settings.ts';

/** Where the first credentials come from, before any role is assumed. `host` is a container's or an instance's role. */
type Source = 'environment' | 'token-file' | 'keys' | 'process' | 'sso' | 'login' | 'role-source' | 'host';

/** How a run signs in. */
export interface Identity {
  source: Source;
  /** Whether the profile says how to sign in, so that no other way may be tried in its place. */
  fromProfile: boolean;
  /** The MFA device of each role that asks for a code. */
  mfaSerials: string[];
  /** What to do when the credentials have expired. */
  renewal: string;
}

/** The setting that marks each source, in the order in which the SDK tries them. */
const SOURCE_BY_SETTING: [string, Source][] = [
  ['credential_source', 'role-source'],
  ['aws_access_key_id', 'keys'],
  ['web_identity_token_file', 'token-file'],
  ['credential_process', 'process'],
  ['sso_session', 'sso'],
  ['sso_start_url', 'sso'],
  ['login_session', 'login'],
];

/** The profile and, behind each role, its source. A source profile that has keys of its own is the last. */
function chainOf({ profileName, profiles }: Settings): Map<string, Profile> {
  const chain = new Map<string, Profile>();
  let name: string | undefined = profileName;
  while (name && !chain.has(name)) {
    const profile: Profile = profiles.get(name) ?? {};
    const last = chain.size > 0 && profile.aws_access_key_id;
    chain.set(name, last ? { aws_access_key_id: profile.aws_access_key_id } : profile);
    name = !last && profile.role_arn ? profile.source_profile : undefined;
  }
  return chain;
}

function renewalOf(source: Source, profileName: string): string {
  const run = (...words: string[]) => shellLine(['aws', ...words, '--profile', profileName]);
  const renewals: Record<Source, string> = {
    environment: 'Export fresh keys in AWS_ACCESS_KEY_ID and the rest, or unset them, or pass --profile.',
    'token-file': 'Check that the web identity token is fresh, and that the role trusts it.',
    keys: `Set fresh keys with: ${run('configure')}`,
    process: `Check the credential_process of profile ${profileName}.`,
    sso: `Sign in with: ${run('sso', 'login')}`,
    login: `Sign in with: ${run('login')}`,
    'role-source': `Check the credential_source of profile ${profileName}.`,
    host: 'Pass --profile, or sign in with "aws login", "aws sso login" or "aws configure".',
  };
  return renewals[source];
}

export function identityOf(settings: Settings, profileFlag: string | undefined): Identity {
  const chain = [...chainOf(settings)];
  const [rootName, root] = chain.at(-1) as [string, Profile];
  const outside = (source: Source) => ({ source, fromProfile: false, mfaSerials: [], renewal: renewalOf(source, '') });
  const assumesRole = chain.some(([, profile]) => profile.role_arn);
  if (usesEnvironmentKeys(profileFlag)) return outside('environment');
  if (!profileFlag && !assumesRole && variable('AWS_WEB_IDENTITY_TOKEN_FILE')) return outside('token-file');

  const source = SOURCE_BY_SETTING.find(([setting]) => root[setting])?.[1] ?? (assumesRole ? 'keys' : undefined);
  if (!source) return outside('host');
  const mfaSerials = chain.flatMap(([, { role_arn, mfa_serial }]) => (role_arn && mfa_serial ? [mfa_serial] : []));
  const again = mfaSerials.length > 0 ? 'Run the command again, with a new MFA code. If that fails too:\n' : '';
  return { source, fromProfile: true, mfaSerials, renewal: again + renewalOf(source, rootName) };
}
