import { isFifo } from '../../aws/address.ts';
import type { Snapshot } from '../../evidence/snapshot/schema.ts';
import { clockTime, MINUTE } from '../../output/durations.ts';
import { queueArgument } from '../../output/shell.ts';
import { count } from '../../output/words.ts';
import { archive, diagnoseQueue } from '../../steps/messages.ts';
import type { Step } from '../../steps/step.ts';
import type { Context, Result } from '../action.ts';
import { throughFile } from '../scans/refusals.ts';
import { conclude, type Shortfall } from './conclude.ts';
import type { Copies } from './copies.ts';
import type { Pending } from './drain.ts';
import type { Returns } from './returns.ts';

/** As many ids as someone will search a log for. */
const MAX_IDS_SHOWN = 10;
/** More make a command that nobody can read, which is worth it only to leave out other traffic's failures. */
const MAX_IDS_ON_A_LINE = 1;

export interface Verdict {
  sent: number;
  returned: number;
  /** Not back, and not shown to have succeeded. */
  unproven: number;
  /** A `--where` that leaves out all that were sent. */
  sentBefore: string;
}

/** A few messages by their ids, and more by the time at which they were sent. */
const whereFor = (ids: string[], sinceMs: number, maxIds = MAX_IDS_ON_A_LINE) =>
  ids.length > 0 && ids.length <= maxIds && ids.every((id) => /^[\w-]+$/.test(id))
    ? `contains([${ids.map((id) => `'${id}'`).join(', ')}], id)`
    : `sentAt >= '${new Date(sinceMs).toISOString()}'`;

const peekStep = (text: string, { queue }: Snapshot, where: string): Step => ({
  text,
  command: ['peek', queueArgument(queue), '--where', where],
});

const idNotes = ({ ids, size }: Copies) =>
  size <= MAX_IDS_SHOWN ? [`The new ${size === 1 ? 'id' : 'ids'}, for the consumer's log: ${ids.join(' ')}`] : [];

export function interrupted(
  { aws }: Context,
  result: Result,
  dlqs: Snapshot[],
  copies: Copies,
  seconds: number,
): Result {
  const backAt = clockTime(copies.lastSentAtMs / 1000 + seconds + MINUTE, aws.now() / 1000);
  return {
    ...result,
    outcome: 'partial',
    summary: `${result.summary} The wait was interrupted, so nothing is proven.`,
    notes: [...(result.notes ?? []), ...idNotes(copies)],
    next: [
      ...(result.next ?? []),
      ...dlqs.map((dlq) =>
        peekStep(`From ${backAt}, see whether any came back:`, dlq, whereFor(copies.ids, copies.startedAtMs)),
      ),
    ],
  };
}

interface Findings {
  copies: Copies;
  pending: Pending[];
  returns: Returns[];
}

export function judged(
  context: Context,
  result: Result,
  { copies, pending, returns }: Findings,
  offer: (verdict: Verdict) => Step[],
): Result {
  const sent = copies.size;
  const back = returns.flatMap(({ messages }) => messages);
  const returned = Math.min(sent, back.length);
  const doubts = [...returns, ...pending].filter(({ unproven }) => unproven > 0);
  const unproven = Math.min(
    sent - returned,
    doubts.reduce((all, doubt) => all + doubt.unproven, 0),
  );
  const shortfalls: Shortfall[] = [
    {
      name: 'returned',
      messages: returned,
      text: 'What came back has failed twice, and will again until its cause is fixed.',
    },
    { name: 'unproven', messages: unproven, text: doubts.map(({ why }) => why).join(' ') },
  ];
  const sentence =
    returned > 0
      ? `${count(returned)} of ${count(sent)} came back.`
      : unproven > 0
        ? `None was seen to come back, but nothing shows that ${unproven < sent ? `${count(unproven)} of them` : 'any'} succeeded.`
        : sent === 1
          ? 'The consumer took it, and it did not come back.'
          : 'The consumer took them, and none came back.';
  Object.assign(context.counts, { returned, succeeded: sent - returned - unproven });
  const verified = conclude(context, { summary: `${result.summary} ${sentence}`, shortfalls });
  const firstAt = back.reduce((first, { sentAtMs }) => Math.min(first, sentAtMs), copies.startedAtMs);
  const looks = returns
    .filter(({ messages, unproven }) => messages.length + unproven > 0)
    .flatMap(({ dlq, messages, otherSources }) => {
      const where = whereFor(
        messages.map(({ id }) => id),
        firstAt,
        otherSources.length > 0 ? MAX_IDS_SHOWN : MAX_IDS_ON_A_LINE,
      );
      const keep = archive(dlq.queue);
      // What came back to a FIFO queue is behind the rest of its group, where no peek reaches.
      if (messages.length === 0) {
        return [isFifo(dlq.queue) ? throughFile(dlq.queue) : peekStep('See whether any came back:', dlq, where)];
      }
      return [
        peekStep('See what came back:', dlq, where),
        {
          text: 'If there is no cure, keep that in a file:',
          command: [...(keep.command ?? []), '--where', where],
        },
      ];
    });
  const stuck = pending.filter((queue) => queue.unproven > 0 && unproven > 0);
  const sentBefore = `sentAt < '${new Date(firstAt).toISOString()}'`;
  return {
    ...result,
    outcome: result.outcome === 'done' ? verified.outcome : 'partial',
    summary: verified.summary,
    notes: [
      ...(result.notes ?? []),
      ...(verified.notes ?? []),
      ...returns.flatMap(({ notes }) => notes),
      ...idNotes(copies),
    ],
    next: [
      ...looks,
      ...stuck.map(({ queue }) => diagnoseQueue(`See what holds up ${queue.name}:`, queue)),
      ...(result.next ?? []),
      ...offer({ sent, returned, unproven, sentBefore }),
    ],
    report: {
      details: {
        ...result.report?.details,
        ...(sent <= MAX_IDS_SHOWN && { ids: copies.ids, returnedIds: back.map(({ id }) => id) }),
      },
    },
  };
}
