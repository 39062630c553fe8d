import type { LogSource } from '../logs/sample.ts';
import { dataOf } from '../snapshot/part.ts';
import type { Snapshot } from '../snapshot/schema.ts';
import { isNamedLikeAConsumer, isSuspect } from './state.ts';

/** Where the services log that may be the queue's consumers. A producer's errors would explain nothing. */
export const logSourcesOf = ({ services = [] }: Snapshot): LogSource[] =>
  services
    .filter((service) => isSuspect(service) || isNamedLikeAConsumer(service.name))
    .flatMap(({ container }) => {
      const { logGroup: group, logRegion: region, streamPrefix } = dataOf(container) ?? {};
      return group ? { group, region, streamPrefix } : [];
    });
