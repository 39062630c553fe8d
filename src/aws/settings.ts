import { loadSharedConfigFiles, NODE_REGION_CONFIG_OPTIONS } from '@smithy/core/config';
import { UserError } from '../output/errors.ts';
import { didYouMean } from '../output/suggest.ts';
import { endpointVariable, ignoresEndpoints, plainEndpoint, profileVariable, variable } from './environment.ts';
import { isRegion } from './regions.ts';
import { SERVICE_NAMES, SERVICES, type Service } from './services.ts';

export type Profile = Partial<Record<string, string>>;

/** Where and as whom to call, from the flags, the environment and the AWS CLI's files, in that order. */
export interface Settings {
  profileName: string;
  profiles: Map<string, Profile>;
  region: string;
  endpoints: Partial<Record<Service, string>>;
  caBundle: string | undefined;
}

export interface SettingFlags {
  region?: string | undefined;
  profile?: string | undefined;
  endpointUrl?: string | undefined;
}

export async function readSettings(flags: SettingFlags): Promise<Settings> {
  const { configFile, credentialsFile } = await loadSharedConfigFiles();
  const sections = Object.keys({ ...configFile, ...credentialsFile });
  const profiles = new Map(sections.map((name) => [name, { ...configFile[name], ...credentialsFile[name] }]));
  const named = flags.profile || profileVariable();
  if (named && !profiles.has(named)) throw noSuchProfile(named, sections);
  const profileName = named ?? 'default';
  const profile: Profile = profiles.get(profileName) ?? {};

  // The SDK would take these from the default profile, whichever profile it was given.
  const configured = (service: Service) =>
    endpointVariable(service) ??
    profiles.get(`services.${profile.services}`)?.[`${SERVICES[service].endpointKey}.endpoint_url`] ??
    profile.endpoint_url;
  const endpoints: Settings['endpoints'] = {};
  for (const service of SERVICE_NAMES) {
    const ignored = ignoresEndpoints(profile.ignore_configured_endpoint_urls);
    const typed = flags.endpointUrl ?? (ignored ? undefined : configured(service));
    if (typed !== undefined) endpoints[service] = checkedEndpoint(typed, flags.endpointUrl !== undefined);
  }

  const region = flags.region ?? variable('AWS_REGION', 'AWS_DEFAULT_REGION') ?? profile.region ?? (await hostRegion());
  return {
    profileName,
    profiles,
    region: checkedRegion(region.toLowerCase(), endpoints.sqs !== undefined),
    endpoints,
    caBundle: variable('AWS_CA_BUNDLE') ?? profile.ca_bundle,
  };
}

function noSuchProfile(name: string, sections: string[]): UserError {
  const names = sections.filter((section) => !/^(services|sso-session)\./.test(section));
  return new UserError(
    `There is no AWS profile named ${name}.`,
    didYouMean(name, names) ?? 'Check --profile and AWS_PROFILE against ~/.aws/config.',
  );
}

function checkedEndpoint(typed: string, fromFlag: boolean): string {
  const endpoint = plainEndpoint(typed);
  if (endpoint) return endpoint;
  const source = fromFlag ? '--endpoint-url' : 'The endpoint in AWS_ENDPOINT_URL or the profile';
  throw new UserError(`${source} is not an http or https URL.`, 'One looks like http://localhost:4566.');
}

/** The region of the EC2 instance that this runs on. */
async function hostRegion(): Promise<string> {
  try {
    return await (NODE_REGION_CONFIG_OPTIONS.default as () => Promise<string>)();
  } catch {
    throw new UserError('No region is set.', 'Pass --region, set AWS_REGION, or give the queue as a URL or ARN.');
  }
}

/** An emulator may call its region anything. */
function checkedRegion(region: string, ownEndpoint: boolean): string {
  if (isRegion(region) || (ownEndpoint && /^[a-z\d]+(-[a-z\d]+)*$/.test(region))) return region;
  throw new UserError(`"${region}" is not an AWS region.`, 'One looks like eu-west-1. Check --region and AWS_REGION.');
}
