import { shellLine } from '../output/shell.ts';
import type { Section } from './config-files.ts';
import { usesEnvironmentKeys, variable } from './environment.ts';
import { SignInFailure } from './failure.ts';
import type { Settings } from './settings.ts';

/** Where the first credentials come from, before any role is assumed. `host` is a container's or an instance's role. */
type Source = 'environment' | 'token-file' | 'keys' | 'process' | 'sso' | 'login' | 'role-source' | 'host';

/** A profile, with only the settings of the one way in which it signs in. */
export interface Link {
  name: string;
  settings: Section;
}

/** How a run signs in. */
export interface Identity {
  source: Source;
  /** The profile and, behind each role, its source. Empty where no profile says how to sign in. */
  chain: Link[];
  /** What to do when the credentials have expired. */
  renewal: string;
}

const ROLE_SETTINGS = ['role_arn', 'role_session_name', 'external_id', 'mfa_serial', 'duration_seconds'];
const SSO_SETTINGS = ['sso_session', 'sso_start_url', 'sso_region', 'sso_account_id', 'sso_role_name'];

const pick = (section: Section, ...names: string[]): Section =>
  Object.fromEntries(names.map((name) => [name, section[name]]));

const broken = (name: string, fault: string) =>
  new SignInFailure(`Could not sign in: profile ${name} ${fault}.`, 'Mend it in ~/.aws/config or ~/.aws/credentials.');

function keysIn(name: string, section: Section): Section {
  if (!section.aws_secret_access_key) throw broken(name, 'has aws_access_key_id, but no aws_secret_access_key');
  const aws_session_token = section.aws_security_token || section.aws_session_token;
  return { ...pick(section, 'aws_access_key_id', 'aws_secret_access_key'), aws_session_token };
}

/** A profile's own credentials, in the AWS CLI's order. The SDK would try keys first, which may be another account's. */
function ownSource(name: string, profile: Section, { files }: Settings): [Source, Section] | undefined {
  const filed = files.credentials.get(name) ?? {};
  if (profile.web_identity_token_file) {
    if (!profile.role_arn) throw broken(name, 'has a web identity token, but no role_arn or AWS_ROLE_ARN');
    return ['token-file', pick(profile, 'web_identity_token_file', 'role_arn', 'role_session_name')];
  }
  if (profile.sso_account_id || profile.sso_role_name) {
    const session = profile.sso_session;
    if (session && !files.ssoSessions.has(session)) throw broken(name, `names sso-session ${session}, which is absent`);
    return ['sso', pick(profile, ...SSO_SETTINGS)];
  }
  if (filed.aws_access_key_id) return ['keys', keysIn(name, filed)];
  if (profile.login_session) return ['login', pick(profile, 'login_session', 'region')];
  if (profile.credential_process) return ['process', pick(profile, 'credential_process')];
  return profile.aws_access_key_id ? ['keys', keysIn(name, profile)] : undefined;
}

const assumesRole = (profile: Section) => Boolean(profile.role_arn) && !profile.web_identity_token_file;

/** Follows a role to its source. A source profile that has keys is the last, even if it names a role as well. */
function chainFrom(name: string, settings: Settings, roles: Link[]): [Source, Link[]] {
  const profile = settings.files.profiles.get(name);
  if (!profile) throw broken(roles.at(-1)?.name ?? name, `names source_profile ${name}, which is absent`);
  if (roles.length > 0 && (profile.aws_access_key_id || !assumesRole(profile))) {
    const own = ownSource(name, profile, settings);
    if (!own) throw broken(name, 'is the source of a role, but has no credentials');
    return [own[0], [...roles, { name, settings: own[1] }]];
  }
  if (roles.some((role) => role.name === name)) throw broken(name, 'is in a cycle of source profiles');
  if (!profile.source_profile === !profile.credential_source) {
    throw broken(name, 'names a role, and needs either source_profile or credential_source');
  }
  const chain = [...roles, { name, settings: pick(profile, ...ROLE_SETTINGS, 'credential_source', 'region') }];
  return profile.source_profile ? chainFrom(profile.source_profile, settings, chain) : ['role-source', chain];
}

function sourceOf(settings: Settings, profileFlag: string | undefined): [Source, Link[]] {
  if (usesEnvironmentKeys(profileFlag)) return ['environment', []];
  const name = settings.profileName;
  const profile = { ...settings.files.profiles.get(name) };
  if (assumesRole(profile)) return chainFrom(name, settings, []);
  for (const setting of profileFlag ? [] : ['web_identity_token_file', 'role_arn', 'role_session_name']) {
    profile[setting] = variable(`AWS_${setting.toUpperCase()}`) ?? profile[setting];
  }
  const own = ownSource(name, profile, settings);
  return own ? [own[0], [{ name, settings: own[1] }]] : ['host', []];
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

/** The MFA device of each role that asks for a code. */
export const mfaSerialsOf = (chain: Link[]): string[] => chain.flatMap(({ settings }) => settings.mfa_serial || []);

export function identityOf(settings: Settings, profileFlag: string | undefined): Identity {
  const [source, chain] = sourceOf(settings, profileFlag);
  const again =
    mfaSerialsOf(chain).length > 0 ? 'Run the command again, with a new MFA code. If that fails too:\n' : '';
  return { source, chain, renewal: again + renewalOf(source, chain.at(-1)?.name ?? '') };
}
