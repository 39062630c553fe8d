import { type Call, caller } from './call.ts';
import { signIn, type Terminal } from './credentials.ts';
import { logDebug } from './debug.ts';
import { profileInUse } from './environment.ts';
import { identityOf } from './identity.ts';
import { networkWith } from './network.ts';
import { READS, type ReadOperation, serviceOf, type WriteOperation } from './operations.ts';
import { sdkClients } from './sdk.ts';
import { describeService } from './services.ts';
import { readSettings, type SettingFlags } from './settings.ts';

export type { CallOptions } from './call.ts';

/** AWS gives its time to the second, and a reply takes a moment to come, so a smaller difference means nothing. */
const MIN_SKEW_MS = 10_000;

export interface AwsOptions extends SettingFlags {
  /** Bounds the sign-in, and each call with its retries, in seconds. */
  timeout: number;
  debug?: boolean | undefined;
  /** Absent where nobody could answer a prompt. */
  terminal?: Terminal | undefined;
}

/** One account and region, for reading. Every failure is an `AwsFailure`. */
export interface Aws {
  readonly region: string;
  readonly profile: string | undefined;
  /** Where SQS is called, if not at AWS's usual address. */
  readonly endpoint: string | undefined;
  readonly timeoutSeconds: number;
  /** Epoch milliseconds by AWS's clock, once SQS has answered a call. This machine's clock may be wrong. */
  now(): number;
  read: Call<ReadOperation>;
}

export interface WritableAws extends Aws {
  /** Sent once. After a lost reply the caller looks at the state, or retries where a duplicate does no harm. */
  write: Call<WriteOperation>;
}

/** For the guard alone. */
export async function connectForWriting(options: AwsOptions): Promise<WritableAws> {
  process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = 'true';
  const { timeout: timeoutSeconds, terminal, debug = false } = options;
  const profile = profileInUse(options.profile);
  const settings = await readSettings(options);
  const identity = identityOf(settings, options.profile);
  const network = networkWith(settings.caBundle);
  const startedMs = performance.now();
  const credentials = await signIn({ settings, identity, network, timeoutSeconds, terminal });
  if (debug) logDebug(startedMs, 'sign-in by', identity.source);

  const { region, endpoints } = settings;
  const { send, clockOffset } = sdkClients(settings, credentials, network);
  const call = caller({
    region,
    send,
    // Whoever points SQS at an emulator does not expect a call to AWS itself.
    skips(name) {
      const service = serviceOf(name);
      return Boolean(endpoints.sqs) && !endpoints[service] && !describeService(service).essential;
    },
    timeoutSeconds,
    renewal: identity.renewal,
    debug,
  });

  return {
    region,
    profile,
    endpoint: endpoints.sqs,
    timeoutSeconds,
    now: () => Date.now() + (Math.abs(clockOffset()) < MIN_SKEW_MS ? 0 : clockOffset()),
    read: call,
    write: call,
  };
}

/** A view that rejects every call outside the allow-list. */
export function readOnly({ region, profile, endpoint, timeoutSeconds, now, read }: Aws): Aws {
  return {
    region,
    profile,
    endpoint,
    timeoutSeconds,
    now,
    read: (name, input, options) =>
      Object.hasOwn(READS, name) ? read(name, input, options) : Promise.reject(new Error(`${name} is not a read.`)),
  };
}

export const connect = async (options: AwsOptions): Promise<Aws> => readOnly(await connectForWriting(options));
