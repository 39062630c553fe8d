import { list, plural } from '../../../output/words.ts';
import type { Report } from './report.ts';

/** More than this many of one stage are counted, not named. */
const MAX_NAMED = 2;

const named = (names: readonly string[], many: string) =>
  names.length > MAX_NAMED ? `${names.length} ${many}` : list(names);

/** The stages that a message passes, from its producer to the DLQ. `inDetail` adds the settings that shape retries. */
export function pathOf({ diagnosis: { queue, topology = {} }, signals }: Report, inDetail = true): string[] {
  const { producers = [], sources = [], consumers = [], dlq } = topology;
  const isDlq = signals.role !== 'work';
  const takers = consumers.map(({ kind, label, enabled, batchSize }) => {
    const detail = enabled ? inDetail && batchSize && `batch ${batchSize}` : kind === 'Lambda' ? 'disabled' : 'stopped';
    return `${kind} ${label}${detail ? ` (${detail})` : ''}`;
  });
  const senders = [...sources, ...producers.map(({ kind, name }) => `${kind} ${name}`)];
  return [
    named(senders, isDlq ? 'sources' : 'producers'),
    isDlq ? `${queue.name} (a DLQ)` : queue.name,
    named(takers, 'consumers'),
    dlq ? `${dlq.name}${inDetail ? ` after ${plural(dlq.maxReceives, 'receive')}` : ''}` : isDlq ? '' : 'no DLQ',
  ].filter(Boolean);
}
