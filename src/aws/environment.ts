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
