import type { WritableAws } from '../../aws/session.ts';
import { type Invocation, queueArgument, shellLine } from '../../fixes/shell.ts';
import type { Step } from '../../fixes/step.ts';
import { bytesOf, type Message, MIB } from '../../messages/message.ts';
import { type KindSummary, Sample } from '../../messages/summary/sample.ts';
import type { Where } from '../../messages/where.ts';
import type { Screen } from '../../report/screen.ts';
import { isFifo } from '../../snapshot/address.ts';
import { dataOf } from '../../snapshot/part.ts';
import type { Snapshot } from '../../snapshot/schema.ts';
import { clockTime, duration, isoTime } from '../../text/durations.ts';
import { printable } from '../../text/printable.ts';
import { count, plural } from '../../text/words.ts';
import type { Context, Proposal, Result } from '../action.ts';
import { signalsNow } from '../health.ts';
import { wordsOf } from '../json.ts';
import { attributesOf } from '../preflight.ts';
import { readActivity } from '../scans/activity.ts';
import {
  consumersUnchecked,
  releaseRefusals,
  selectionRefusals,
  taskRefusals,
  whereRefusals,
} from '../scans/refusals.ts';
import { haltOn, runScan, secondsFor, whereFlag } from '../scans/run.ts';
import { layout } from '../text.ts';

/** Enough to show a kind that is one in a hundred, and few enough to fetch in a second or two. */
const USUAL_LIMIT = 1000;
const USUAL_BODIES = 10;
const MOST_BODY_BYTES = 32 * MIB;

export interface PeekRequest {
  limit: number | undefined;
  where: Where | undefined;
  bodies: boolean;
  screen: Screen;
  invocation: Invocation;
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
  return { ...result, report: report(result, kinds, whole, snapshot, request) };
}

interface AdvisedKind extends KindSummary {
  expiresAt: number | undefined;
  step: Step | undefined;
}

function withAdvice(kind: KindSummary, { queue }: Snapshot, outer: Where | undefined): AdvisedKind {
  const where = outer && kind.where ? `(${outer.text}) && ${kind.where}` : (kind.where ?? outer?.text);
  const flag = where ? ['--where', where] : [];
  const step = dataOf(queue.sourceNames)?.length
    ? { text: 'Replay', command: ['redrive', queueArgument(queue), ...flag] }
    : where && { text: 'Read', command: ['peek', queueArgument(queue), '--bodies', ...flag] };
  // A standard queue counts retention from the first send, which its age metric hides on a DLQ. FIFO starts again.
  const sentAt = isFifo(queue) ? undefined : kind.firstSentAt;
  return {
    ...kind,
    where,
    step: step || undefined,
    expiresAt: sentAt && sentAt + attributesOf(queue).retentionSeconds,
  };
}

function report(result: Result, kinds: AdvisedKind[], whole: Message[], { takenAt }: Snapshot, request: PeekRequest) {
  const { screen, invocation } = request;
  const { prose, row, heading, steps } = layout(screen);
  const range = (least: string, most: string) => (least === most ? least : `${least} to ${most}`);
  const facts = ({ receives, firstSentAt, lastSentAt = 0, expiresAt }: AdvisedKind) =>
    [
      receives && `Receives: ${range(count(receives.least), count(receives.most))}.`,
      firstSentAt && `Sent ${range(clockTime(firstSentAt, takenAt), clockTime(lastSentAt, takenAt))}.`,
      expiresAt && `The first expires in ${duration(expiresAt - takenAt)}.`,
    ].filter(Boolean);
  const lines = [
    ...kinds.flatMap((kind, at) => [
      ...heading(`KIND ${at + 1}`, 'cyan', `${kind.text}.`),
      ...row('', prose(facts(kind).join(' '))),
      ...(kind.step ? row(kind.step.text, steps([{ ...kind.step, text: '' }], invocation).slice(1)) : []),
      '',
    ]),
    ...whole.flatMap(({ id, group, attributes, body }) => [
      screen.paint.bold(printable(`${id}${group ? `, group ${group}` : ''}`)),
      ...Object.entries(attributes).map(([name, { type, value }]) => printable(`  ${name} (${type}): ${value}`)),
      printable(body),
      '',
    ]),
    ...(result.outcome === 'done'
      ? heading('DONE', 'green', result.summary)
      : heading('PARTIAL', 'yellow', result.summary)),
  ];
  const time = (at: number | undefined) => (at === undefined ? undefined : isoTime(at));
  const details = {
    kinds: kinds.map(({ messages, text, where, step, receives, firstSentAt, lastSentAt, expiresAt }) => ({
      messages,
      text,
      where,
      command: step && shellLine(wordsOf(step, invocation) ?? []),
      receives,
      firstSentAt: time(firstSentAt),
      lastSentAt: time(lastSentAt),
      expiresAt: time(expiresAt),
    })),
    messages: request.bodies ? whole : undefined,
  };
  return { lines, details };
}
