import { CloudWatchClient } from '@aws-sdk/client-cloudwatch';
import { LambdaClient } from '@aws-sdk/client-lambda';
import { SQSClient } from '@aws-sdk/client-sqs';
import { UserError } from '../text/errors.ts';
import { translate } from './failure.ts';
import {
  type Input,
  OPERATIONS,
  type Operation,
  type Output,
  READS,
  type ReadOperation,
  type Service,
  type WriteOperation,
} from './operations.ts';

export interface AwsOptions {
  region?: string | undefined;
  profile?: string | undefined;
  endpointUrl?: string | undefined;
  /** Bounds each call with its retries, in seconds. */
  timeout: number;
  debug?: boolean | undefined;
}

export interface CallOptions {
  signal?: AbortSignal | undefined;
  /** Added to the timeout, for a long poll. */
  waitSeconds?: number;
}

/** One account and region, for reading. Every failure is an `AwsFailure`. */
export interface Aws {
  readonly region: string;
  readonly profile: string | undefined;
  readonly timeoutSeconds: number;
  read<Name extends ReadOperation>(name: Name, input: Input<Name>, options?: CallOptions): Promise<Output<Name>>;
}

export interface WritableAws extends Aws {
  /** Sent once. After a lost reply the caller looks at the state, or retries where a duplicate does no harm. */
  write<Name extends WriteOperation>(name: Name, input: Input<Name>, options?: CallOptions): Promise<Output<Name>>;
}

interface Client {
  send(command: unknown, options: { abortSignal: AbortSignal }): Promise<unknown>;
}

/** For the guard alone. */
export async function connectForWriting(options: AwsOptions): Promise<WritableAws> {
  process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = 'true';
  const { profile, endpointUrl: endpoint } = options;
  const region =
    options.region ??
    process.env.AWS_REGION ??
    process.env.AWS_DEFAULT_REGION ??
    (await new SQSClient({ profile }).config.region().catch(() => undefined));
  if (!region) throw new UserError('No region is set.', 'Pass --region, set AWS_REGION, or give the queue as a URL.');

  const clients = new Map<string, Client>();
  function clientFor(service: Service, maxAttempts: number): Client {
    const config = { region, profile, endpoint, maxAttempts };
    const create = {
      // By default the SDK sends the signed request to whatever host a queue URL names.
      sqs: () => new SQSClient({ ...config, useQueueUrlAsEndpoint: false }),
      cloudwatch: () => new CloudWatchClient(config),
      lambda: () => new LambdaClient(config),
    };
    const key = `${service}/${maxAttempts}`;
    const client = clients.get(key) ?? (create[service]() as Client);
    clients.set(key, client);
    return client;
  }

  async function call<Name extends Operation>(
    name: Name,
    input: Input<Name>,
    { signal, waitSeconds = 0 }: CallOptions = {},
  ) {
    const [service, Command] = OPERATIONS[name];
    const timeout = AbortSignal.timeout(Math.ceil((options.timeout + waitSeconds) * 1000));
    const abortSignal = signal ? AbortSignal.any([signal, timeout]) : timeout;
    try {
      const command = new (Command as new (input: unknown) => unknown)(input);
      return (await clientFor(service, name in READS ? 3 : 1).send(command, { abortSignal })) as Output<Name>;
    } catch (error) {
      throw translate(error, name, abortSignal.aborted);
    }
  }

  return {
    region,
    profile: profile ?? process.env.AWS_PROFILE,
    timeoutSeconds: options.timeout,
    read: call,
    write: call,
  };
}

/** A view that rejects every call outside the allow-list. */
export function readOnly({ region, profile, timeoutSeconds, read }: Aws): Aws {
  return {
    region,
    profile,
    timeoutSeconds,
    read: (name, input, options) =>
      Object.hasOwn(READS, name) ? read(name, input, options) : Promise.reject(new Error(`${name} is not a read.`)),
  };
}

export const connect = async (options: AwsOptions): Promise<Aws> => readOnly(await connectForWriting(options));
