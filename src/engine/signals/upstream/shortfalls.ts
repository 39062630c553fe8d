import { MINUTE } from '../../../output/durations.ts';
import { beyondChance } from '../../stats/chance.ts';
import { latestWith, mean, peak, ratio, runsOf, sum, trailing } from '../../stats/series.ts';
import { type Shift, shiftOf } from '../../stats/shifts.ts';
import { MIN_MINUTES } from '../context.ts';
import { defineSignal } from '../define.ts';
import { FEEDS, type Feed, type FeedMinute } from './feeds.ts';

/** Messages that a topic or a rule did not deliver, to this queue or to another of its subscribers. */
export interface Shortfall {
  feed: Feed;
  /** `undelivered`: for whatever reason. `quiet`: it no longer has anything to deliver. */
  kind: 'failed' | 'filtered' | 'undelivered' | 'quiet';
  minutes: FeedMinute[];
  /** Absent when it is older than the data. */
  sinceAt: number | undefined;
  endedAt: number | undefined;
  recovering: boolean;
  messages: number;
  /** Whether this queue's sends fell by as much. Absent where they cannot tell, as beside a far busier producer. */
  isOurs: boolean | undefined;
}

/** Sends are compared close to the onset, so that a day's ebb is not taken for it, but over enough messages. */
const NEAR = { minutes: 30, messages: 300 };
/** "As much" allows for a second subscriber that loses the same, and for two more producers that do. */
const AS_MUCH = { least: 0.5, most: 3 };
/** The mix of what is published moves a filter's share by a tenth or two from hour to hour. */
const MIN_FILTERED_SHARE = 0.3;
/** Pauses between random events vary widely: one this many times the longest is not just another. */
const PAUSE_FACTOR = 3;
/** On a quiet producer, "now" goes back this many messages. */
const LATEST_MESSAGES = 5;

/** The minutes just after the onset, and what as many of those before it would hold. */
function aroundOnset({ before, during }: Shift<FeedMinute>) {
  const earlier = latestWith(before, NEAR.minutes, 'sent', NEAR.messages);
  const later = during.slice(0, Math.max(NEAR.minutes, earlier.length));
  return { later, usual: (name: keyof FeedMinute) => mean(earlier, name) * later.length };
}

function isOurs(shift: Shift<FeedMinute>, kind: Shortfall['kind']): boolean | undefined {
  const { later, usual } = aroundOnset(shift);
  const [sent, lost] = [sum(later, 'sent'), shift.excessIn(later)];
  // Had the queue lost nothing, its sends would have followed the publisher by anything from none to all of its share.
  const offered = kind === 'quiet' ? usual('offered') : sum(later, 'offered');
  const share = usual('offered') > 0 ? Math.min(1, usual('sent') / usual('offered')) : 1;
  const following = usual('sent') + share * (offered - usual('offered'));
  const [least, most] = [Math.min(usual('sent'), following), Math.max(usual('sent'), following)];
  const ownLoss = Math.min(lost, offered, most);
  const fall = least - sent;
  if (beyondChance(least, sent) && fall >= AS_MUCH.least * ownLoss) return fall <= AS_MUCH.most * lost || undefined;
  return beyondChance(sent, most - ownLoss) && most - sent < AS_MUCH.least * ownLoss ? false : undefined;
}

/** A burst of another kind of message raises the filtered share too, and takes nothing from anyone. */
function tookMuch(shift: Shift<FeedMinute>): boolean {
  const { later, usual } = aroundOnset(shift);
  const taken = Math.min(shift.excessIn(later), usual('delivered') - sum(later, 'delivered'));
  return taken > MIN_FILTERED_SHARE * Math.min(usual('offered'), usual('delivered'), usual('sent'));
}

function silenceOf(minutes: FeedMinute[]): Shift<FeedMinute> | undefined {
  const isQuiet = ({ offered }: FeedMinute) => offered === 0;
  const during = trailing(minutes, isQuiet);
  const before = minutes.slice(0, minutes.length - during.length);
  const active = before.slice(before.findIndex((minute) => !isQuiet(minute)));
  const perMinute = mean(latestWith(active, NEAR.minutes, 'offered', NEAR.messages), 'offered');
  const longestPause = peak(runsOf(active, isQuiet), (run) => run.length);
  const isNoPause = during.length > PAUSE_FACTOR * longestPause && beyondChance(perMinute * during.length, 0);
  const excessIn = (rows: readonly FeedMinute[]) => perMinute * rows.length;
  return isNoPause && active.length >= NEAR.minutes ? { before, during, after: [], excessIn } : undefined;
}

/** Failures that show no clear onset: they are older than the data, or too few. */
function standingFailures(feed: Feed, recentMinutes: number): Shortfall | undefined {
  const { minutes: all } = feed;
  const lastOffered = all.findLast(({ offered, failed }) => offered + failed > 0);
  if (sum(latestWith(all, recentMinutes, 'offered', LATEST_MESSAGES), 'failed') === 0) return undefined;
  if (!lastOffered?.failed && sum(all.slice(-recentMinutes), 'failed') === 0) return undefined;
  const first = all.findIndex(({ failed }) => failed > 0);
  const minutes = all.slice(first);
  const sinceAt = first >= NEAR.minutes ? minutes[0]?.at : undefined;
  const state = { endedAt: undefined, recovering: false, isOurs: undefined };
  return { feed, kind: 'failed', minutes, sinceAt, messages: sum(minutes, 'failed'), ...state };
}

function shortfallsOf(feed: Feed, recentMinutes: number): Shortfall[] {
  const filtering = shiftOf(feed.minutes, ['filtered', 'offered'], 1);
  const shifts: [Shortfall['kind'], Shift<FeedMinute> | undefined][] = [
    ['failed', shiftOf(feed.minutes, ['failed', 'offered'], 1)],
    ['filtered', filtering && tookMuch(filtering) ? filtering : undefined],
    ['undelivered', shiftOf(feed.minutes, ['delivered', 'offered'], -1)],
    ['quiet', silenceOf(feed.minutes)],
  ];
  const found = shifts.flatMap(([kind, shift]): Shortfall[] => {
    // Series arrive at their own pace, so a minute or two of one ahead of another is no shift.
    if (!shift || shift.during.length < MIN_MINUTES) return [];
    const { during: minutes, after } = shift;
    const isOver = after.length >= recentMinutes;
    const endedAt = isOver ? (minutes.at(-1)?.at ?? 0) + MINUTE : undefined;
    const recovering = !isOver && after.length >= MIN_MINUTES;
    const course = { sinceAt: minutes[0]?.at, endedAt, recovering };
    return [{ feed, kind, minutes, ...course, messages: shift.excessIn(minutes), isOurs: isOurs(shift, kind) }];
  });
  const standing = found.some(({ kind }) => kind === 'failed') ? undefined : standingFailures(feed, recentMinutes);
  return standing ? [...found, standing] : found;
}

export const SHORTFALLS = defineSignal({
  name: 'shortfalls',
  about: "what the topics and rules did not deliver, and whether this queue's sends fell by as much",
  needs: [FEEDS],
  read: ({ feeds, recentMinutes }): Shortfall[] =>
    feeds
      .flatMap((feed) => shortfallsOf(feed, recentMinutes))
      .filter(({ isOurs }) => isOurs !== false)
      .sort((a, b) => Number(a.endedAt !== undefined) - Number(b.endedAt !== undefined) || b.messages - a.messages),
});

/** Of what its topic or rule had to deliver. */
export const shareLost = ({ messages, minutes }: Shortfall): number => ratio(messages, sum(minutes, 'offered'));

/** The series are of the whole topic or rule, so they are certainly about the queue only if it is alone there. */
export const isAlone = ({ link }: Feed): boolean => link?.state === 'connected' && link.others === 0;
