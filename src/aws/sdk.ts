import type { AwsCredentialIdentityProvider } from '@smithy/types';
import { awsClock } from './clock.ts';
import type { Network } from './network.ts';
import { type Operation, serviceOf } from './operations.ts';
import { MetricProtocol } from './sdk-internals.ts';
import { describeService, type Service } from './services.ts';
import type { Settings } from './settings.ts';

interface Client {
  send(command: unknown, options: { abortSignal: AbortSignal }): Promise<unknown>;
}

/** What a file in `clients/` exports. */
type Exported = Record<'Client', new (config: object) => Client> &
  Record<`${Operation}Command`, new (input: object) => unknown>;

const OWN_CONFIG: Partial<Record<Service, object>> = {
  // By default the SDK sends the signed request to whatever host a queue URL names.
  sqs: { useQueueUrlAsEndpoint: false },
  cloudwatch: { protocol: MetricProtocol },
};

interface Connection {
  settings: Settings;
  sdkProfile: string;
  credentials: AwsCredentialIdentityProvider;
  network: Network;
}

/** The SDK's clients, each loaded and made at its first call. */
export function sdkClients({ settings, sdkProfile, credentials, network }: Connection) {
  const loaded = new Map<Service, Exported>();
  const clients = new Map<string, Client>();
  const clock = awsClock();
  const timed: Network = {
    async handle(request, options) {
      const sentAtMs = Date.now();
      const reply = await network.handle(request, options);
      clock.observe(reply.response.headers.date, sentAtMs, Date.now());
      return reply;
    },
  };

  const configOf = (service: Service, region: string) => ({
    region,
    profile: sdkProfile,
    endpoint: settings.endpoints[service],
    ignoreConfiguredEndpointUrls: true,
    credentials,
    // Messages are stamped by SQS's clock.
    requestHandler: service === 'sqs' ? timed : network,
    maxAttempts: 1,
    retryMode: 'standard',
    systemClockOffset: clock.offsetMs(),
    ...OWN_CONFIG[service],
  });

  async function send(name: Operation, input: object, region: string, abortSignal: AbortSignal) {
    const service = serviceOf(name);
    const exported = loaded.get(service) ?? ((await describeService(service).load()) as Exported);
    loaded.set(service, exported);
    const client = clients.get(`${service} ${region}`) ?? new exported.Client(configOf(service, region));
    clients.set(`${service} ${region}`, client);
    return client.send(new exported[`${name}Command`](input), { abortSignal });
  }

  return { send, clockOffset: clock.offsetMs };
}
