import { isFifo } from '../../aws/address.ts';
import { dataOf } from '../../evidence/snapshot/part.ts';
import type { Snapshot } from '../../evidence/snapshot/schema.ts';
import type { Result } from '../../guard/action.ts';
import { wordsOf } from '../../guard/json.ts';
import { attributesOf } from '../../guard/preflight.ts';
import { layout } from '../../guard/text.ts';
import type { Message } from '../../messages/message.ts';
import type { KindSummary } from '../../messages/summary/sample.ts';
import type { Where } from '../../messages/where.ts';
import { clockTime, duration, isoTime } from '../../output/durations.ts';
import { printable } from '../../output/printable.ts';
import type { Screen } from '../../output/screen.ts';
import { type Invocation, queueArgument, shellLine } from '../../output/shell.ts';
import { count } from '../../output/words.ts';
import type { Step } from '../../steps/step.ts';

export interface Showing {
  bodies: boolean;
  screen: Screen;
  invocation: Invocation;
}

interface AdvisedKind extends KindSummary {
  expiresAt: number | undefined;
  step: Step | undefined;
}

export function withAdvice(kind: KindSummary, { queue }: Snapshot, outer: Where | undefined): AdvisedKind {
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

export function peekReport(
  result: Result,
  kinds: AdvisedKind[],
  whole: Message[],
  { takenAt }: Snapshot,
  request: Showing,
) {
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
