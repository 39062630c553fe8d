import { endpointVariableOf, type Service } from './services.ts';

/** The first of these variables that is set. A blank one is not, and a file saved with CRLF leaves a return behind. */
export function variable(...names: string[]): string | undefined {
  return names.map((name) => process.env[name]?.trim()).find(Boolean);
}

export const profileVariable = (): string | undefined => variable('AWS_PROFILE', 'AWS_DEFAULT_PROFILE');

/** As in the AWS CLI, and unlike in the SDK, keys in the environment beat `AWS_PROFILE`. Only `--profile` beats them. */
export const usesEnvironmentKeys = (profileFlag: string | undefined): boolean =>
  !profileFlag && Boolean(variable('AWS_ACCESS_KEY_ID'));

/** The named profile whose credentials are in use. */
export const profileInUse = (profileFlag: string | undefined): string | undefined =>
  profileFlag || (usesEnvironmentKeys(profileFlag) ? undefined : profileVariable());

export const ignoresEndpoints = (profileSetting?: string): boolean =>
  (variable('AWS_IGNORE_CONFIGURED_ENDPOINT_URLS') ?? profileSetting)?.toLowerCase() === 'true';

export const endpointVariable = (service: Service): string | undefined =>
  variable(endpointVariableOf(service), 'AWS_ENDPOINT_URL');

/** An endpoint without the password or query that it may have been given with; undefined if it is no HTTP URL. */
export function plainEndpoint(typed: string): string | undefined {
  const url = URL.parse(typed);
  return url && /^https?:$/.test(url.protocol) ? `${url.origin}${url.pathname}`.replace(/\/$/, '') : undefined;
}

/** The endpoint that every service has. With one for each, `--endpoint-url` would send the others astray. */
export function sharedEndpoint(endpointFlag: string | undefined): string | undefined {
  const [first, ...others] = (['sqs', 'cloudwatch', 'lambda'] as const).map(
    (service) => endpointFlag ?? (ignoresEndpoints() ? undefined : endpointVariable(service)),
  );
  return first && others.every((other) => other === first) ? plainEndpoint(first) : undefined;
}
