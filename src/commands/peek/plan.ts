import { isFifo } from '../../aws/address.ts';
import type { WritableAws } from '../../aws/session.ts';
import type { Snapshot } from '../../evidence/snapshot/schema.ts';
import type { Context, Proposal, Result } from '../../guard/action.ts';
import { signalsNow } from '../../guard/health.ts';
import { attributesOf } from '../../guard/preflight.ts';
import { readActivity } from '../../guard/scans/activity.ts';
import {
  consumersUnchecked,
  releaseRefusals,
  selectionRefusals,
  taskRefusals,
  whereRefusals,
} from '../../guard/scans/refusals.ts';
import { haltOn, runScan, secondsFor, whereFlag } from '../../guard/scans/run.ts';
import { bytesOf, type Message, MIB } from '../../messages/message.ts';
import { Sample } from '../../messages/summary/sample.ts';
import type { Where } from '../../messages/where.ts';
import { queueArgument } from '../../output/shell.ts';
import { count, plural } from '../../output/words.ts';
import { peekReport, type Showing, withAdvice } from './report.ts';

/** Enough to show a kind that is one in a hundred, and few enough to fetch in a second or two. */
const USUAL_LIMIT = 1000;
const USUAL_BODIES = 10;
const MOST_BODY_BYTES = 32 * MIB;

export interface PeekRequest extends Showing {
  limit: number | undefined;
  where: Where | undefined;
}

const limitOf = ({ limit, bodies }: PeekRequest) => limit ?? (bodies ? USUAL_BODIES : USUAL_LIMIT);

export async function proposePeek(snapshot: Snapshot, request: PeekRequest): Promise<Proposal> {
  const { queue } = snapshot;
  const { where } = request;
  const activity = await readActivity(snapshot);
  const { waiting } = attributesOf(queue);
  const messages = where ? waiting : Math.min(waiting, limitOf(request));
  const harmless = signalsNow(snapshot).isParked && !activity.consumed;
  return {
    plan: {
      action: 'peek',
      summary: `Look at messages of ${queue.name}${where ? ` where ${where.text}` : ''}, and delete none.`,
      queue,
      messages,
      seconds: secondsFor(messages, queue),
      notes: [
        'SQS has no way to only look. Each message is received, hidden from any consumer until the end, and released. Its receive count goes up by one.',
      ],
    },
    refusals: [
      ...whereRefusals(where),
      ...releaseRefusals(snapshot, activity),
      ...taskRefusals(snapshot),
      ...(where ? selectionRefusals(snapshot) : []),
      ...(harmless || isFifo(queue) ? consumersUnchecked(snapshot) : []),
    ],
    consent: harmless ? 'none' : 'yes',
    apply: (context) => peek(context, snapshot, request),
  };
}

async function peek(context: Context<WritableAws>, snapshot: Snapshot, request: PeekRequest): Promise<Result> {
  const { queue } = snapshot;
  const { where, bodies } = request;
  const sample = new Sample();
  const whole: Message[] = [];
  let bodyBytes = 0;
  const scan = await runScan(context, snapshot, {
    doing: 'Looking',
    async sink(message) {
      sample.add(message);
      bodyBytes += bytesOf(message);
      if (bodies && bodyBytes <= MOST_BODY_BYTES) whole.push(message);
    },
    deletes: false,
    where,
    limit: limitOf(request),
    halt: haltOn(context.signal),
    countsOf: ({ seen, copied }) => ({ scanned: seen, sampled: copied }),
  });

  const { waiting } = attributesOf(queue);
  const looked = `Looked at ${plural(scan.seen, 'message')} of ${queue.name}${scan.seen < waiting ? `, out of about ${count(waiting)}` : ''}`;
  const matched = where ? `; ${count(scan.copied)} matched` : '';
  const peekAgain = ['peek', queueArgument(queue), ...whereFlag(where)];
  const result = scan.result(`${looked}${matched}. None was deleted.`, {
    again: { text: 'To look again:', command: peekAgain },
    notes: [
      ...(scan.reachedLimit && scan.seen < waiting ? ['The rest may be of other kinds: --limit N looks at more.'] : []),
      ...(bodies && whole.length < scan.copied
        ? [`Only the first ${count(whole.length)} bodies are shown: 32 MiB.`]
        : []),
    ],
    next: bodies || scan.copied === 0 ? [] : [{ text: 'See some whole:', command: [...peekAgain, '--bodies'] }],
  });
  const kinds = sample
    .kinds(scan.seen >= waiting && scan.copied === scan.seen)
    .map((kind) => withAdvice(kind, snapshot, where));
  return { ...result, report: peekReport(result, kinds, whole, snapshot, request) };
}
