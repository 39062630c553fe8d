import { parseArn } from '../../aws/address.ts';
import type { Job } from '../reading/job.ts';
import { dataOf, SCREENED } from '../snapshot/part.ts';
import { namedProducers } from './access.ts';
import type { ProducerAddress } from './address.ts';
import { RULE_METRICS, TOPIC_METRICS } from './metrics.ts';
import type { ProducerSeries } from './schema.ts';

export async function readProducerSeries(job: Job, producer: ProducerAddress): Promise<ProducerSeries> {
  const { kind, name, bus, region, account } = producer;
  const home = parseArn(job.queue.arn);
  if (account !== home.account) return { missing: { cause: 'other-account', reason: `in account ${account}` } };
  const read = <Name extends string>(
    namespace: string,
    dimensions: Record<string, string>,
    catalogue: Record<Name, readonly [string, string]>,
  ) => {
    const names = job.wantedSeries(kind, catalogue);
    const elsewhere = region === home.region ? undefined : region;
    return names.length > 0 ? job.byMinute({ namespace, dimensions, catalogue, names, region: elsewhere }) : SCREENED;
  };
  if (kind === 'topic') return read('AWS/SNS', { TopicName: name }, TOPIC_METRICS);
  // The rules of the default bus are published without its name.
  return read('AWS/Events', { ...(bus !== 'default' && { EventBusName: bus }), RuleName: name }, RULE_METRICS);
}

export async function collect(job: Job) {
  const named = namedProducers(dataOf(await job.lookups.attributes(job.queue))?.attributes.policy);
  const producers = named.map(async (one) => ({ arn: one.arn, metrics: await readProducerSeries(job, one) }));
  return named.length > 0 ? { producers: await Promise.all(producers) } : {};
}
