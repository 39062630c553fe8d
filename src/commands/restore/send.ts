import { hash, randomUUID } from 'node:crypto';
import { isFifo } from '../../aws/address.ts';
import type { WritableAws } from '../../aws/session.ts';
import type { Snapshot } from '../../evidence/snapshot/schema.ts';
import { ChangedSincePlan, type Context, type Result } from '../../guard/action.ts';
import { whyHalted } from '../../guard/scans/run.ts';
import { startSending } from '../../guard/scans/sending.ts';
import { type RateChoice, rateFlag } from '../../guard/sending/rate.ts';
import { keyOf } from '../../messages/archive/format.ts';
import { ProgressWriter } from '../../messages/archive/progress.ts';
import { ArchiveSource } from '../../messages/archive/source.ts';
import { type Survey, stampOf } from '../../messages/archive/survey.ts';
import { MessageRejected, runPipeline, type Sink } from '../../messages/pipeline.ts';
import { queueArgument } from '../../output/shell.ts';
import { count, plural } from '../../output/words.ts';
import type { Earlier } from './earlier.ts';

interface Restore {
  survey: Survey;
  destination: Snapshot;
  rate: RateChoice;
  perSecond: number;
  earlier: Earlier;
  /** What is known to be missing from the file. */
  gaps: string[];
}

/** Sends what has not been sent, under the destination's lock. */
export async function send(context: Context<WritableAws>, restore: Restore): Promise<Result> {
  const { survey, destination, earlier } = restore;
  if ((await stampOf(survey.path).catch(() => '')) !== survey.stamp) {
    throw new ChangedSincePlan(`${survey.path} has changed.`);
  }
  const writer = await ProgressWriter.open(earlier.path, earlier.progress);
  if (!writer)
    throw new ChangedSincePlan(`Another run is restoring to ${destination.queue.name}, or has just done so.`);
  try {
    return await sendLocked(context, restore, writer, await startRun(writer, restore));
  } finally {
    await writer.close();
  }
}

/** Gives the round. A FIFO queue drops what a crash makes us send twice in one round, and takes it in the next. */
async function startRun(writer: ProgressWriter, { survey, earlier }: Restore): Promise<string> {
  const { sent, lastRun } = earlier.progress;
  if (earlier.repeats) {
    await writer.addKeys('forgotten', [...sent]);
    sent.clear();
  }
  const { round, repeats } =
    lastRun && !earlier.repeats
      ? lastRun
      : { round: randomUUID(), repeats: earlier.repeats ? survey.fingerprint : undefined };
  await writer.add({ event: 'started', pid: process.pid, round, repeats });
  return round;
}

async function sendLocked(
  context: Context<WritableAws>,
  { survey, destination, rate, perSecond, earlier, gaps }: Restore,
  writer: ProgressWriter,
  round: string,
): Promise<Result> {
  const { queue } = destination;
  const { skipped } = earlier;
  const toSend = survey.keys.size - skipped;
  const source = new ArchiveSource(survey, earlier.progress.sent, (keys) => writer.addKeys('sent', keys));
  const { sinks, halt, end } = startSending(context, [destination], (message) =>
    hash('sha256', round + keyOf(message)),
  );
  Object.assign(context.counts, { restored: 0, remaining: toSend }, skipped > 0 && { skipped });
  const { copied, finished } = await runPipeline({
    source,
    sink: sinks.get(queue.arn) as Sink,
    ordered: isFifo(queue),
    perSecond,
    halt,
    onProgress(tally) {
      Object.assign(context.counts, { restored: tally.copied, remaining: toSend - tally.copied });
      context.progress('Restoring', tally.copied, toSend);
    },
  });
  await source.close();

  const arrival = end(copied);
  const whole = copied === toSend;
  const torn = survey.unfinishedLine !== undefined;
  const notes = [
    ...whyHalted(halt),
    halt.signal.reason instanceof MessageRejected &&
      `That is line ${source.firstUnconfirmedLine}. Mend or remove it, and go on: what was sent is skipped.`,
    copied > finished &&
      `${plural(copied - finished, 'message')} went unrecorded, and will be sent again if you go on.`,
    ...gaps,
    skipped > 0 &&
      `Skipped ${plural(skipped, 'message')} restored to ${queue.name} before. --force already-restored sends the whole file again.`,
    ...arrival.notes,
  ].filter((note) => note !== false);
  const goOn = {
    text: whole ? 'With the whole file in its place, this sends only the rest:' : 'To go on where it stopped:',
    command: ['restore', survey.path, '--to', queueArgument(queue), ...rateFlag(rate)],
  };
  const restored = whole ? plural(copied, 'message') : `${count(copied)} of ${plural(toSend, 'message')}`;
  return {
    outcome: whole && !torn && !halt.signal.aborted ? 'done' : 'partial',
    summary: `Restored ${restored} to ${queue.name}${whole && torn ? ', from a file that is cut short' : ''}. The archive is left as it is.`,
    notes,
    next: whole && !torn ? arrival.next : [goOn, ...arrival.next],
  };
}
