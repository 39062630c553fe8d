import { parseArn } from '../../aws/address.ts';
import { count } from '../../output/words.ts';
import type { Timeline, TimelineEvent } from './json-schema.ts';

export const dayOf = (time: string): string => time.slice(0, 10);
export const minuteOf = (time: string): string => time.slice(11, 16);

export function placeOf({ queue }: Timeline): string {
  const { region, account } = parseArn(queue.arn);
  return `${region}, account ${account}`;
}

export const spanOf = ({ from, until }: Timeline): string =>
  `From ${dayOf(from)} ${minuteOf(from)} to ${dayOf(until)} ${minuteOf(until)} UTC.`;

export const nothingIn = ({ unchecked }: Timeline): string =>
  unchecked.length > 0 ? 'No event shows in what could be read.' : 'No incident, change or alarm.';

/** What is said beneath an event. */
export function detailsOf({ kind, rule, severity, confidence, detail, reason }: TimelineEvent): string[] {
  const grade = severity === 'advice' ? 'brief' : severity;
  return [
    detail,
    kind === 'onset' ? `(${rule}, ${grade}, ${confidence})` : undefined,
    reason && `Reason: ${reason}`,
  ].flatMap((line) => line || []);
}

export function totalRows({ totals }: Timeline): [name: string, value: string][] {
  const shown = (value: number | null) => (value === null ? 'unknown' : count(value));
  return [
    ['dead-lettered', shown(totals.deadLettered)],
    ['replayed', shown(totals.replayed)],
    ['bounced', shown(totals.bounced)],
    ['lost', shown(totals.lost)],
  ];
}

export const TOTALS_ARE = 'Estimates. Bounced: dead-lettered again. Lost: purged or expired.';

export const closingLines = ({ unchecked, notes }: Timeline): string[] => [
  ...(unchecked.length > 0 ? [`Not checked: ${unchecked.map(({ reason }) => reason).join('; ')}.`] : []),
  ...notes,
];
