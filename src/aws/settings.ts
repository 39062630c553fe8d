import { UserError } from '../output/errors.ts';
import { didYouMean } from '../output/suggest.ts';
import { type ConfigFiles, readConfigFiles } from './config-files.ts';
import { type EndpointFlags, plainEndpoint, typedEndpoint } from './endpoints.ts';
import { profileVariable, variable } from './environment.ts';
import { isRegion } from './regions.ts';
import { instanceRegion } from './sdk-internals.ts';
import { SERVICE_NAMES, SERVICES, type Service } from './services.ts';

/** Where and as whom to call, from the flags, the environment and the AWS CLI's files, in that order. */
export interface Settings {
  profileName: string;
  files: ConfigFiles;
  region: string;
  endpoints: Partial<Record<Service, string>>;
  caBundle: string | undefined;
}

export interface SettingFlags extends EndpointFlags {
  region?: string | undefined;
}

export async function readSettings(flags: SettingFlags): Promise<Settings> {
  const files = readConfigFiles();
  const named = flags.profile || profileVariable();
  if (named && !files.profiles.has(named)) throw noSuchProfile(named, [...files.profiles.keys()]);
  const profileName = named ?? 'default';
  const profile = files.profiles.get(profileName) ?? {};

  const endpoints: Settings['endpoints'] = {};
  for (const service of SERVICE_NAMES) {
    const typed = typedEndpoint(SERVICES[service].endpointKey, flags, files);
    if (typed !== undefined) endpoints[service] = checkedEndpoint(typed, flags.endpointUrl !== undefined);
  }

  const region =
    flags.region ?? variable('AWS_REGION', 'AWS_DEFAULT_REGION') ?? (profile.region || (await hostRegion()));
  return {
    profileName,
    files,
    region: checkedRegion(region.toLowerCase(), endpoints.sqs !== undefined),
    endpoints,
    caBundle: variable('AWS_CA_BUNDLE') ?? profile.ca_bundle,
  };
}

function noSuchProfile(name: string, names: string[]): UserError {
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

async function hostRegion(): Promise<string> {
  try {
    return await instanceRegion();
  } catch {
    throw new UserError('No region is set.', 'Pass --region, set AWS_REGION, or give the queue as a URL or ARN.');
  }
}

/** An emulator may call its region anything. */
function checkedRegion(region: string, ownEndpoint: boolean): string {
  if (isRegion(region) || (ownEndpoint && /^[a-z\d]+(-[a-z\d]+)*$/.test(region))) return region;
  throw new UserError(`"${region}" is not an AWS region.`, 'One looks like eu-west-1. Check --region and AWS_REGION.');
}
