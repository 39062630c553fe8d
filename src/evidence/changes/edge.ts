import { isSuspect } from '../ecs/state.ts';
import { dataOf } from '../snapshot/part.ts';
import type { Snapshot } from '../snapshot/schema.ts';
import { producerAt } from '../upstream/address.ts';
import type { Resource } from './records.ts';

/** A topic's other subscribers come and go, so it counts only where the queue's own subscription may be gone. */
function ofProducers({ links = [] }: Snapshot): Resource[] {
  return links.flatMap(({ arn, link }): Resource[] => {
    const { kind, name, bus, region } = producerAt(arn) ?? {};
    if (kind === 'rule') return [{ kind, name: `the rule ${name}`, id: `${bus}/${name}`, region }];
    const id = dataOf(link)?.subscriptionArn;
    if (id) return [{ kind: 'subscription', name: `the subscription to ${name}`, id, region }];
    return kind ? [{ kind, name: `the topic ${name}`, id: arn, region }] : [];
  });
}

function ofKey({ queue, key }: Snapshot): Resource[] {
  const reference = dataOf(key)?.arn ?? dataOf(queue.attributes)?.kmsKeyId ?? '';
  const [, id] = /(?:^|key\/)([\da-f-]{36}|mrk-[\da-f]{32})$/.exec(reference) ?? [];
  return id ? [{ kind: 'key', name: "the queue's key", id }] : [];
}

/** The queue's producers, its key, and its consumers other than Lambda. */
export function resourcesPastTheEdge(snapshot: Snapshot): Resource[] {
  const services = (snapshot.services ?? [])
    .filter(isSuspect)
    .map(({ cluster, name, arn }): Resource => ({ kind: 'service', name, id: `${cluster}/${name}`, indexedAs: arn }));
  const pipes = (dataOf(snapshot.pipes) ?? []).map(
    ({ name }): Resource => ({ kind: 'pipe', name: `the pipe ${name}`, id: name }),
  );
  return [...ofProducers(snapshot), ...ofKey(snapshot), ...services, ...pipes];
}
