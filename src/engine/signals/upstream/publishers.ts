import { list, sentence } from '../../../output/words.ts';
import { between, sum } from '../../stats/series.ts';
import type { Feed } from './feeds.ts';

/** A publisher that stops is dated no closer than this, by the queue's sends. */
const SLACK_SECONDS = 120;

/** Why sends stopped at `sinceAt`, where the topics and rules that fed the queue have had nothing to deliver since. */
export function silentPublishers(feeds: readonly Feed[], sinceAt: number): string | undefined {
  const silent = feeds.filter(({ minutes, link }) => {
    const before = between(minutes, 0, sinceAt);
    const wasFeeding = before.length === 0 ? link?.state === 'connected' : sum(before, 'delivered') > 0;
    const isSound = !link || link.state === 'connected';
    return (
      minutes.length > 0 && wasFeeding && isSound && sum(between(minutes, sinceAt + SLACK_SECONDS), 'offered') === 0
    );
  });
  const [first] = silent;
  if (!first) return undefined;
  const names = list(silent.slice(0, 3).map(({ label }) => label));
  const fact = first.kind === 'topic' ? `Nothing has been published to ${names}` : `No event has matched ${names}`;
  const link =
    first.kind === 'topic'
      ? 'the subscription is sound: its publisher stopped'
      : 'it is on: the events stopped, or no longer fit its pattern';
  return silent.every((feed) => feed.link) ? `${fact} since. ${sentence(link)}.` : `${fact} since.`;
}
