import { printable } from '../../output/printable.ts';
import { lastFailureAt, onsetOf } from '../changes/onset.ts';
import { attemptSearch } from '../reading/attempt.ts';
import type { ClueJob, Lead } from '../reading/job.ts';
import { whyMissing } from '../snapshot/part.ts';
import type { Snapshot } from '../snapshot/schema.ts';
import { groupsOf } from './groups.ts';
import { type LogPeriod, type LogSource, readErrors } from './sample.ts';
import type { LogSearch } from './schema.ts';

function periodOf(leads: Lead[], snapshot: Snapshot): LogPeriod | undefined {
  const lead = leads.find(({ clues }) => clues.includes('errors'));
  if (!lead) return undefined;
  const onset = onsetOf(lead, snapshot);
  const fromAt = onset?.failingAt ?? snapshot.minutes.startAt;
  return { fromAt, untilAt: Math.max(fromAt, lastFailureAt(lead, snapshot)), usualUntilAt: onset?.fromAt };
}

/** Searches the groups that are known at once, and a service's as soon as the service is found. */
export async function collect(job: ClueJob): Promise<Partial<Snapshot>> {
  const { aws, own, signal, hints } = job;
  const searches = new Map<string, Promise<LogSearch>>();

  async function read(source: LogSource, period: LogPeriod): Promise<LogSearch> {
    const group = printable(source.group);
    const errors = await attemptSearch(readErrors(aws, source, period, signal));
    // Lambda creates a function's group at its first invocation, and only if its role may.
    const missing = { cause: 'not-found' as const, reason: `no group ${group}` };
    const { region, functionName } = source;
    return { group, region, functionName, errors: whyMissing(errors)?.cause === 'not-found' ? { missing } : errors };
  }

  function search({ leads, snapshot }: Awaited<ClueJob['later']>) {
    const period = periodOf(leads, snapshot);
    for (const source of groupsOf(snapshot, hints.logGroup)) {
      const key = JSON.stringify(source);
      if (period && !searches.has(key)) searches.set(key, read(source, period));
    }
    return Promise.all(searches.values());
  }

  if (!own && !hints.logGroup) return {};
  const [, logs] = await Promise.all([search(job), job.later.then(search)]);
  return { logs };
}
