import { isFifo, parseArn, type QueueAddress } from '../../aws/address.ts';
import type { WritableAws } from '../../aws/session.ts';
import { dataOf } from '../../evidence/snapshot/part.ts';
import type { Snapshot } from '../../evidence/snapshot/schema.ts';
import { ChangedSincePlan, type Context, final, type Proposal, type Refusal, type Result } from '../../guard/action.ts';
import { stateDirectory } from '../../guard/journal.ts';
import { attributesOf } from '../../guard/preflight.ts';
import { secondsFor, whyHalted } from '../../guard/scans/run.ts';
import { startSending } from '../../guard/scans/sending.ts';
import { planArrival } from '../../guard/sending/destination.ts';
import { type RateChoice, rateFlag } from '../../guard/sending/rate.ts';
import {
  deduplicationIdFor,
  isUnderWay,
  keepProgress,
  loadProgress,
  newRun,
  progressPath,
} from '../../messages/archive/progress.ts';
import { badLine } from '../../messages/archive/reader.ts';
import { ArchiveSource } from '../../messages/archive/source.ts';
import { type Survey, stampOf } from '../../messages/archive/survey.ts';
import { MOST_SEND_BYTES } from '../../messages/message.ts';
import { MessageRejected, runPipeline, type Sink } from '../../messages/pipeline.ts';
import { clockTime } from '../../output/durations.ts';
import { queueArgument } from '../../output/shell.ts';
import { count, list, plural } from '../../output/words.ts';

interface Restore {
  survey: Survey;
  destination: Snapshot;
  rate: RateChoice;
  perSecond: number;
  /** Where its progress is kept. */
  record: string;
  /** The record as the plan found it. */
  savedAt: string | undefined;
  run: { runId: string; confirmed: number };
}

export async function proposeRestore(survey: Survey, destination: Snapshot, rate: RateChoice): Promise<Proposal> {
  const { queue, takenAt } = destination;
  assertFits(survey, destination);
  const record = progressPath(stateDirectory(), survey.contentHash, queue.arn);
  const earlier = await loadProgress(record);
  const finished = earlier !== undefined && earlier.confirmed >= survey.messages;
  const run = earlier && !finished ? earlier : newRun();
  const messages = survey.messages - run.confirmed;
  const arrival = await planArrival([destination], messages, rate);

  const refusals: Refusal[] = [...otherSources(survey, queue), ...arrival.refusals];
  if (earlier && !finished && (await isUnderWay(record, earlier))) {
    const reason = `Process ${earlier.pid} is restoring these messages to ${queue.name}. A second run would send each twice.`;
    refusals.unshift(final('restore-running', reason));
  }
  if (finished) {
    const when = clockTime(Date.parse(earlier.savedAt) / 1000, takenAt);
    const reason = `These messages were restored to ${queue.name} at ${when}. Doing it again would send each twice.`;
    refusals.unshift({ id: 'already-restored', reason });
  }
  if (!isFifo(queue) && [...survey.queueArns].some((name) => isFifo({ name }))) {
    refusals.push({
      id: 'loses-order',
      reason: `These are FIFO messages, and ${queue.name} does not keep their order.`,
    });
  }
  const sources = dataOf(queue.sourceNames) ?? [];
  const { perSecond } = arrival;
  return {
    plan: {
      action: 'restore',
      summary: `Send the messages in ${survey.path} to ${queue.name}.`,
      queue,
      messages,
      seconds: Math.max(arrival.seconds ?? 0, secondsFor(messages, queue)),
      notes: [
        ...(run.confirmed > 0
          ? [`An earlier run sent the first ${count(run.confirmed)}. This goes on from there.`]
          : []),
        ...fileNotes(survey),
        ...otherAccountNotes(survey, queue),
        ...(sources.length > 0
          ? [
              `${queue.name} is a DLQ, and will not know where they came from. To have them processed, add --to ${list(sources.slice(0, 3), 'or --to')}.`,
            ]
          : []),
        ...arrival.notes,
      ],
    },
    refusals,
    consent: 'yes',
    apply: (context) => send(context, { survey, destination, rate, perSecond, record, savedAt: earlier?.savedAt, run }),
  };
}

const fileNotes = ({ repeats, unfinishedLine }: Survey): string[] => [
  ...(repeats.size > 0 ? [`It skips ${plural(repeats.size, 'line')} whose id an earlier line has.`] : []),
  ...(unfinishedLine
    ? [
        `Line ${unfinishedLine}, the last, is cut short and is skipped. If a purge crashed there, that message stayed in its queue.`,
      ]
    : []),
];

/** The archive of a shared DLQ may go back to that DLQ whole, and to any other queue only by source. */
function otherSources({ queueArns, sourceArns }: Survey, queue: QueueAddress): Refusal[] {
  if (sourceArns.size < 2 || (queueArns.size === 1 && queueArns.has(queue.arn))) return [];
  const [first] = sourceArns;
  const names = [...sourceArns].map((arn) => parseArn(arn).resource);
  const keep = parseArn(sourceArns.has(queue.arn) ? queue.arn : String(first)).resource;
  return [
    {
      id: 'shared-dlq',
      reason: `These are the dead letters of ${list(names)}, and all of them would go to ${queue.name}.`,
      next: [
        {
          text: `Restore a file of one source's lines. For those of ${keep}, filter it with jq -c and this:`,
        },
        { text: `select(.system.DeadLetterQueueSourceArn | test(":${keep}$")?)` },
      ],
    },
  ];
}

function otherAccountNotes({ queueArns }: Survey, queue: QueueAddress): string[] {
  const { account } = parseArn(queue.arn);
  const other = [...queueArns].map(parseArn).find((origin) => origin.account !== account);
  return other ? [`They were taken from another account, ${other.account}.`] : [];
}

/** A message that the destination is sure to reject would stop the restore half-way. */
function assertFits({ path, largest, firstLineWithoutGroup }: Survey, { queue }: Snapshot): void {
  const { maxMessageBytes = MOST_SEND_BYTES } = attributesOf(queue);
  if (largest.bytes > maxMessageBytes) {
    const problem = `is ${count(largest.bytes)} bytes, and ${queue.name} takes at most ${count(maxMessageBytes)}`;
    throw badLine(path, largest.line, problem, "Raise the queue's MaximumMessageSize, or remove the large messages.");
  }
  if (isFifo(queue) && firstLineWithoutGroup) {
    const hint = 'Restore to a standard queue, or set "group" on each line with jq.';
    throw badLine(path, firstLineWithoutGroup, `has no group, which ${queue.name} needs`, hint);
  }
}

async function send(context: Context<WritableAws>, restore: Restore): Promise<Result> {
  const { survey, destination, record, run, rate } = restore;
  const { queue } = destination;
  if ((await stampOf(survey.path).catch(() => '')) !== survey.stamp) {
    throw new ChangedSincePlan(`${survey.path} has changed.`);
  }
  if ((await loadProgress(record))?.savedAt !== restore.savedAt) {
    throw new ChangedSincePlan(`Another run is restoring these messages to ${queue.name}, or has done so.`);
  }
  const source = new ArchiveSource(survey, run.confirmed);
  const { sinks, halt, end } = startSending(context, [destination], ({ id }) => deduplicationIdFor(run.runId, id));
  const stopSaving = await keepProgress(
    record,
    run.runId,
    () => source.confirmed,
    (error) => halt.abort(error),
  ).catch((error) => {
    end(0);
    throw error;
  });

  const toSend = survey.messages - run.confirmed;
  Object.assign(context.counts, { restored: 0, remaining: toSend });
  const { copied } = await runPipeline({
    source,
    sink: sinks.get(queue.arn) as Sink,
    ordered: isFifo(queue),
    perSecond: restore.perSecond,
    halt,
    onProgress(tally) {
      Object.assign(context.counts, { restored: tally.copied, remaining: survey.messages - source.confirmed });
      context.progress('Restoring', tally.copied, toSend);
    },
  });
  const [saved] = await Promise.all([stopSaving(), source.close()]);

  const { notes, next } = end(copied);
  const remaining = survey.messages - source.confirmed;
  if (remaining === 0) {
    const summary = `Restored ${plural(copied, 'message')} to ${queue.name}. The file still holds them: delete it when they are dealt with.`;
    return { outcome: halt.signal.aborted ? 'partial' : 'done', summary, notes: [...whyHalted(halt), ...notes], next };
  }
  const twice = copied - (saved - run.confirmed);
  const command = ['restore', survey.path, '--to', queueArgument(queue), ...rateFlag(rate)];
  return {
    outcome: 'partial',
    summary: `Restored ${count(copied)} of ${plural(toSend, 'message')} to ${queue.name}. All are still in ${survey.path}.`,
    notes: [
      ...whyHalted(halt),
      ...(halt.signal.reason instanceof MessageRejected
        ? [`That is line ${source.firstUnconfirmedLine}. To go past it, restore a file of the lines after it.`]
        : []),
      ...(twice > 0
        ? [`${plural(twice, 'message')} went after the last that is on record, and will be sent again.`]
        : []),
      ...notes,
    ],
    next: [{ text: 'To go on where it stopped:', command }, ...next],
  };
}
