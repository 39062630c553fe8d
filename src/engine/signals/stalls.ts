import { MINUTE } from '../../output/durations.ts';
import { type Episode, episodesOf, latestOf } from '../stats/episodes.ts';
import { between, latestWith, mean, ratio, sum } from '../stats/series.ts';
import { type Context, HOURS, MIN_MINUTES, MINUTES } from './context.ts';
import { defineSignal } from './define.ts';
import { REPEAT_BALANCE, undeletedDeliveries, workSeconds } from './deliveries.ts';
import { type Hour, onsetByHour } from './hours.ts';
import { MIN_ERRORS } from './invocations.ts';
import { deployedNear, LAMBDAS, type Lambda } from './lambdas.ts';
import type { Minute } from './minutes.ts';
import { totalOver } from './trends.ts';

/** Messages are received and next to none are deleted. */
export interface Stall extends Episode<Minute> {
  received: number;
  deleted: number;
  sent: number;
  /** Deletes dwindled before they stopped, as when bad messages pile up. A broken consumer stops at once. */
  gradual: boolean;
}

/** Deletes below this share of sends and of receives are "next to none". */
const STALL_SHARE = 0.2;
const MIN_DELIVERIES = 5;
/** With sends on fewer occasions than this, a few bad messages look the same as a broken consumer. */
const MIN_OCCASIONS = 3;
/** With no sends to judge by, this many messages all failing is a broken consumer. */
const MANY_MESSAGES = 50;
/** Work that has taken this many times its usual time, for every one of many messages, is not going to end. */
const OVERDUE = { factor: 5, deliveries: 20 };

/** A minute with receives and no sends still counts, barely, so that a stall of old messages holds together. */
const weigh = ({ received, deleted, sent }: Minute) =>
  received > 0 && deleted === 0 ? Math.max(0.01, STALL_SHARE * sent) : STALL_SHARE * Math.min(sent, received) - deleted;

const failedShare = ({ received, deleted }: Hour) => (deleted < 0.8 * received ? 1 - deleted / received : 0);

/** Long jobs also go a while without a delete. But they do not come back or throw, and the earlier ones took as long. */
function isNoLongJob(
  context: Context,
  lambdas: readonly Lambda[],
  { minutes, startAt, untilAt }: Episode<Minute>,
): boolean {
  const received = sum(minutes, 'received');
  const repeats = totalOver(minutes, REPEAT_BALANCE, minutes.length);
  const usualSeconds =
    workSeconds(context, latestWith(between(context.minutes, 0, startAt), 60, 'deleted', 20)) ?? Infinity;
  const errorsOf = (consumer: Lambda) =>
    consumer.shared ? 0 : sum(between(consumer.minutes, startAt, untilAt), 'errors');
  return (
    (repeats.total > repeats.uncertainty && repeats.total >= STALL_SHARE * received) ||
    (untilAt - startAt > OVERDUE.factor * usualSeconds + 2 * MINUTE && received >= OVERDUE.deliveries) ||
    sum(lambdas, errorsOf) >= MIN_ERRORS
  );
}

function stallIn(context: Context, lambdas: readonly Lambda[], episode: Episode<Minute>): Stall | undefined {
  const { queue, hours = [] } = context;
  const { minutes, startAt, untilAt } = episode;
  const flows = { received: sum(minutes, 'received'), deleted: sum(minutes, 'deleted'), sent: sum(minutes, 'sent') };
  // Back-pressure hands most messages back, and still works the queue down.
  if (minutes.length < MIN_MINUTES || flows.received < MIN_DELIVERIES || flows.deleted > flows.sent) return undefined;

  const before = latestWith(between(context.minutes, 0, startAt), 10, 'sent', 10);
  const keptUp = sum(before, 'deleted') >= sum(before, 'sent') / 2;
  const loopedAlready = keptUp && sum(before, 'repeats') > sum(minutes.slice(0, before.length), 'repeats') / 2;
  const deployed = lambdas.some((consumer) => deployedNear(consumer, startAt));
  const failsEverything =
    deployed ||
    minutes.filter(({ sent }) => sent > 0).length >= MIN_OCCASIONS ||
    (mean(minutes, 'depth') >= MANY_MESSAGES && !loopedAlready);
  if (!failsEverything || !isNoLongJob(context, lambdas, episode)) return undefined;

  // On FIFO, bad messages stop the deletes altogether once there is one at the head of every group.
  const dwindled = flows.deleted > 0 ? !keptUp || loopedAlready || before.length === 0 : queue.fifo && !keptUp;
  // With everything in flight the receives stop too, and that is no recovery.
  const stillHeld = queue.inFlight > 0 && sum(between(context.minutes, untilAt), 'deleted') === 0;
  return {
    ...episode,
    ...flows,
    sinceAt: episode.sinceAt ?? onsetByHour(between(hours, 0, untilAt), failedShare, 1),
    state: stillHeld ? 'ongoing' : episode.state,
    gradual: dwindled && !deployed,
  };
}

const readStall = (context: Context, lambdas: readonly Lambda[]): Stall | undefined =>
  latestOf(episodesOf(context.minutes, weigh, context.recentMinutes), (episode) => stallIn(context, lambdas, episode));

/** The function whose errors account for a stall, with how its invocations went during it. */
export function blameForStall(lambdas: readonly Lambda[], { startAt, untilAt }: Stall) {
  return lambdas.flatMap((consumer) => {
    const minutes = between(consumer.minutes, startAt, untilAt);
    const errors = sum(minutes, 'errors');
    const share = Math.min(1, ratio(errors, sum(minutes, 'invocations')));
    const accounts = errors >= MIN_ERRORS && errors * consumer.batchSize >= undeletedDeliveries(minutes) / 3;
    return accounts && (consumer.shared || share > 0.5) ? [{ consumer, errors, share }] : [];
  })[0];
}

export const STALL = defineSignal({
  name: 'stall',
  about: 'messages are received, and next to none are deleted',
  needs: [MINUTES],
  uses: [HOURS, LAMBDAS],
  read: (given) => readStall(given, given.lambdas ?? []),
});
