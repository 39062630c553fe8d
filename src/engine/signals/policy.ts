/** An `Allow` of a queue's access policy, with every scalar-or-list made a list. */
export interface Grant {
  /** Account ids, ARNs or `*`. */
  principals: string[];
  services: string[];
  /** Lower case, as are the condition keys. */
  actions: string[];
  /** The conditions that narrow who may call, by key, with their values. */
  narrowing: Record<string, string[]>;
}

type Json = Record<string, unknown>;

const listOf = (value: unknown): unknown[] => (value === undefined || value === null ? [] : [value].flat());
const stringsOf = (value: unknown) => listOf(value).map(String);
const objectOf = (value: unknown): Json => (typeof value === 'object' && value !== null ? (value as Json) : {});

/** Keys that say who is calling, or from where. `aws:SecureTransport` and its like admit anyone. */
const WHO_OR_WHERE = /^aws:(source|principal|userid|username|calledvia|vpc)/;

function narrowingOf(condition: unknown): Grant['narrowing'] {
  const entries = Object.entries(objectOf(condition))
    // "Not X", "X if it exists" and "all of none" each let a stranger through.
    .filter(([operator]) => !/Not|IfExists|^Null|^ForAllValues/.test(operator))
    .flatMap(([, tests]) => Object.entries(objectOf(tests)))
    .map(([key, values]) => [key.toLowerCase(), stringsOf(values)] as const)
    .filter(
      ([key, values]) => WHO_OR_WHERE.test(key) && !values.some((value) => ['*', '0.0.0.0/0', '::/0'].includes(value)),
    );
  return Object.fromEntries(entries);
}

function statementsOf(policy: string | undefined): Json[] {
  try {
    return listOf(objectOf(JSON.parse(policy ?? '{}')).Statement).map(objectOf);
  } catch {
    return [];
  }
}

export function readGrants(policy: string | undefined): Grant[] {
  return statementsOf(policy)
    .filter(({ Effect }) => Effect === 'Allow')
    .map(({ Principal, NotPrincipal, Action, NotAction, Condition }) => ({
      principals: Principal === '*' || NotPrincipal ? ['*'] : stringsOf(objectOf(Principal).AWS),
      services: stringsOf(objectOf(Principal).Service),
      actions: NotAction ? ['sqs:*'] : stringsOf(Action).map((action) => action.toLowerCase()),
      narrowing: narrowingOf(Condition),
    }));
}

/** Whether the policy turns away everyone outside some account, network or organisation. */
export const deniesStrangers = (policy: string | undefined): boolean =>
  statementsOf(policy).some(
    ({ Effect, Condition }) =>
      Effect === 'Deny' &&
      Object.entries(objectOf(Condition)).some(
        ([operator, tests]) =>
          operator.includes('Not') && Object.keys(objectOf(tests)).some((key) => WHO_OR_WHERE.test(key.toLowerCase())),
      ),
  );

export const allows = ({ actions }: Grant, action: string): boolean =>
  actions.some((granted) => (granted.endsWith('*') ? action.startsWith(granted.slice(0, -1)) : granted === action));

export const isNarrowed = ({ narrowing }: Grant): boolean => Object.keys(narrowing).length > 0;

const SERVICE_NAMES = new Map([
  ['sns', 'SNS'],
  ['s3', 'S3'],
  ['events', 'EventBridge'],
]);

/** Those of SNS, S3 and EventBridge that may send, named directly or through a source ARN. */
export function sendingServices(grants: readonly Grant[]): string[] {
  const ids = grants
    .filter((grant) => allows(grant, 'sqs:sendmessage'))
    .flatMap(({ services, narrowing }) => [
      ...services.map((service) => service.split('.')[0]),
      ...(narrowing['aws:sourcearn'] ?? []).map((arn) => arn.split(':')[2]),
    ]);
  return [...new Set(ids.flatMap((id) => SERVICE_NAMES.get(id ?? '') ?? []))];
}
