import type { AwsCredentialIdentityProvider } from '@smithy/types';
import { MetricProtocol } from './metric-protocol.ts';
import type { Network } from './network.ts';
import { type Operation, serviceOf } from './operations.ts';
import { describeService, type Service } from './services.ts';
import type { Settings } from './settings.ts';

interface Client {
  config: { systemClockOffset: number };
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

/** The SDK's clients, each loaded and made at its first call. */
export function sdkClients(settings: Settings, credentials: AwsCredentialIdentityProvider, network: Network) {
  const loaded = new Map<Service, Exported>();
  const clients = new Map<string, Client>();
  const clockOffset = () => clients.get(`sqs ${settings.region}`)?.config.systemClockOffset ?? 0;

  const configOf = (service: Service, region: string) => ({
    region,
    profile: settings.profileName,
    endpoint: settings.endpoints[service],
    ignoreConfiguredEndpointUrls: true,
    credentials,
    requestHandler: network,
    maxAttempts: 1,
    retryMode: 'standard',
    systemClockOffset: clockOffset(),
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

  return { send, clockOffset };
}
