import { mapPart } from '../collect/snapshots.ts';
import type { Finding } from '../diagnosis/types.ts';
import type { Report } from '../report/report.ts';
import { LEAST_MINUTES } from '../signals/context.ts';
import { RECENT_MINUTES } from '../signals/preferences.ts';
import { between, sum } from '../signals/series.ts';
import type { Snapshot } from '../snapshot/schema.ts';
import { clockTime, MINUTE } from '../text/durations.ts';
import { plural } from '../text/words.ts';
import { type Entry, entryOf, type Reading, reportOn, type Wishes } from './assess.ts';
import { atLeast, keeping } from './findings.ts';
import type { Outcome } from './outcome.ts';
import { foundNothing, type Looks } from './wait.ts';

/** Metrics usually lag by two or three minutes. After this long they are not coming. */
const LAG_PATIENCE_SECONDS = 10 * MINUTE;
const NO_DELIVERY = 'No message was delivered and deleted during the soak, so it shows nothing.';

type Seen = Pick<Finding, 'rule' | 'severity'>;

/** The snapshot without the queue's minutes from before `fromAt`. Every other series is read beside those. */
function since(snapshot: Snapshot, fromAt: number): Snapshot {
  const first = (fromAt - snapshot.minutes.startAt) / MINUTE;
  const metrics = mapPart(snapshot.queue.metrics, (series) =>
    Object.fromEntries(
      Object.entries(series).map(([name, points]) => [name, points.map((value, at) => (at < first ? null : value))]),
    ),
  );
  return { ...snapshot, queue: { ...snapshot.queue, metrics } };
}

const among = (all: Seen[], { rule, severity }: Seen) =>
  all.some((other) => other.rule === rule && atLeast(other.severity, severity));

const unsure = (entry: Entry, verdict: string): Entry =>
  entry.blind || entry.diagnosis.status !== 'ok'
    ? { ...entry, blind: true }
    : { ...entry, blind: true, diagnosis: { ...entry.diagnosis, status: 'unknown', verdict } };

/** Watches the complete minutes of the next `seconds`, and ends as soon as something new goes wrong. */
export async function soak(seconds: number, wishes: Wishes, { look, now, pause }: Looks): Promise<Outcome> {
  const wanted = Math.ceil(seconds / MINUTE);
  const giveUpAt = now() + wanted * MINUTE + LAG_PATIENCE_SECONDS;
  /** By AWS's clock. */
  let startedAt: number | undefined;
  const earlier = new Map<string, Seen[]>();
  const firstMinuteAt = () => Math.ceil((startedAt ?? 0) / MINUTE) * MINUTE;

  const findingsSinceStart = ({ queue, snapshot, pass }: Reading, report: Report | undefined) =>
    (pass ? report : reportOn(queue, since(snapshot, firstMinuteAt()), { ...wishes, recentMinutes: LEAST_MINUTES }))
      ?.diagnosis.findings ?? [];

  function remember(reading: Reading, report: Report | undefined): Entry {
    startedAt ??= reading.snapshot.takenAt;
    // With no minutes to go by, old dead letters show as themselves, and not as whatever is adding to them.
    const all = [...(report?.diagnosis.findings ?? []), ...findingsSinceStart(reading, report)];
    earlier.set(
      reading.queue.arn,
      all.map(({ rule, severity }) => ({ rule, severity })),
    );
    return keeping(entryOf(reading, report), [], 'Its trouble is from before the soak.');
  }

  /** One look. The last also asks for evidence, and does not let a queue pass that is still critical. */
  async function judge(judged: number, last: boolean) {
    const tally = { minutes: Number.POSITIVE_INFINITY, deleted: 0, awaited: false };
    function keep(reading: Reading, report: Report | undefined): Entry {
      const whole = entryOf(reading, report);
      const before = earlier.get(reading.queue.arn) ?? [];
      const lately = findingsSinceStart(reading, report);
      const counts = (finding: Finding) => {
        const unseen = !among(before, finding);
        const began = (finding.sinceAt ?? 0) >= (startedAt ?? 0);
        const shown = among(lately, { ...finding, severity: finding.severity === 'advice' ? 'advice' : 'warning' });
        const lasts =
          last &&
          finding.severity === 'critical' &&
          finding.subject === reading.queue.name &&
          !report?.signals.isParked;
        // Each alone can mislead: metrics from before the start come in late, and an onset is an estimate.
        return Number(unseen) + Number(began) + Number(shown) >= (lasts ? 1 : 2);
      };
      const entry = keeping(whole, whole.diagnosis.findings.filter(counts), 'Its trouble is from before the soak.');
      const old = whole.diagnosis.findings.filter((finding) => finding.severity !== 'advice' && !counts(finding));
      entry.earlier = old.map(({ rule }) => rule);

      const minutes = between(reading.pass?.minutes ?? report?.signals.minutes ?? [], firstMinuteAt());
      const deleted = sum(minutes, 'received') > 0 ? sum(minutes, 'deleted') : 0;
      const mustDeliver = reading.queue.named && !report?.signals.isParked;
      tally.deleted += deleted;
      if (deleted > 0) tally.minutes = Math.min(tally.minutes, minutes.length);
      tally.awaited ||= (entry.blind || mustDeliver) && minutes.length < wanted;
      if (!last || (deleted === 0 ? !mustDeliver : minutes.length >= wanted)) return entry;
      const short = `Its metrics cover only ${minutes.length} of the soak's ${wanted} minutes.`;
      return unsure(entry, deleted === 0 ? NO_DELIVERY : short);
    }
    const outcome = await look({ keep, recentMinutes: Math.min(RECENT_MINUTES, Math.max(LEAST_MINUTES, judged)) });
    return { outcome, ...tally, minutes: tally.deleted > 0 ? tally.minutes : 0 };
  }

  let outcome = await look({ keep: remember });
  if (foundNothing(outcome)) return outcome;
  const from = clockTime(firstMinuteAt(), firstMinuteAt());
  for (let judged = 0; ; ) {
    await pause({ ...outcome, note: `${judged} of ${plural(wanted, 'minute')} judged.` }, giveUpAt - now());
    let result = await judge(judged, false);
    const failed = ({ status }: Outcome) => status === 'warning' || status === 'critical';
    const over = (result.minutes >= wanted && !result.awaited) || now() >= giveUpAt;
    if (over && !failed(result.outcome)) result = await judge(wanted, true);
    ({ outcome, minutes: judged } = result);
    if (failed(outcome)) return { ...outcome, note: `The soak from ${from} failed.` };
    if (!over) continue;
    if (result.deleted === 0) {
      const said = outcome.rows.some(({ diagnosis }) => diagnosis.verdict === NO_DELIVERY);
      return {
        ...outcome,
        status: 'unknown',
        problems: [...outcome.problems, ...(said ? [] : [{ message: NO_DELIVERY }])],
      };
    }
    return {
      ...outcome,
      note: `Soaked for ${plural(judged, 'minute')} from ${from}: ${plural(result.deleted, 'message')} deleted.`,
    };
  }
}
