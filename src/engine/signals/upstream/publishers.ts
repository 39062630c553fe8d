import { between, sum } from '../../stats/series.ts';
import { type Feed, labelsOf } from './feeds.ts';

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
  const names = labelsOf(silent);
  const [fact, cause] =
    first.kind === 'topic'
      ? [`Nothing is published to ${names}`, 'the subscription is sound, so its publisher has stopped']
      : [`No event matches ${names}`, 'it is on, so the events have stopped or no longer fit its pattern'];
  return silent.every(({ link }) => link) ? `${fact}: ${cause}.` : `${fact}.`;
}
