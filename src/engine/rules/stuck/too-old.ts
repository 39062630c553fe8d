import { duration } from '../../../output/durations.ts';
import { showQueueMetric } from '../../../steps/look.ts';
import { spellsOf } from '../../stats/episodes.ts';
import { peak } from '../../stats/series.ts';
import { easing, gravity, note, when } from '../common.ts';
import { defineRule } from '../rule.ts';

export const tooOld = defineRule({
  id: 'too-old',
  category: 'stuck',
  effect: 'Messages are late',
  cause: 'the age is past the stated maximum',
  sign: 'Critical: the age of the oldest message is above --max-age, or the tag sqs-triage:max-age.',
  confirm: 'ApproximateAgeOfOldestMessage',
  fix: 'its cause',
  needs: ['metrics', 'tags'],

  evaluate({ queue, minutes, preferences: { maxAgeSeconds }, backlog: { drainSeconds }, recentMinutes, now }) {
    if (maxAgeSeconds === undefined) return undefined;
    const spell = spellsOf(minutes, ({ ageSeconds }) => (ageSeconds > maxAgeSeconds ? 10 : -1), recentMinutes).at(-1);
    if (!spell) return undefined;
    const oldest = peak(spell.minutes.slice(-3), 'ageSeconds');
    const emptyAt = now + (drainSeconds ?? 0);
    return {
      ...gravity(spell, 'critical'),
      confidence: 'confirmed',
      deadline:
        drainSeconds === undefined
          ? undefined
          : { at: emptyAt, text: `At this rate the backlog is gone ${when(emptyAt, now)}.` },
      symptom: `The oldest message ${spell.state === 'ongoing' ? 'is' : 'was'} ${duration(oldest)} old.${easing(spell, now)}`,
      rootCause: `The queue promises ${duration(maxAgeSeconds)} at most.`,
      evidence: { age: [oldest, 'seconds'], maxAge: [maxAgeSeconds, 'seconds'] },
      confirm: [showQueueMetric('The age, in seconds:', queue, 'ageSeconds', { sinceAt: spell.sinceAt, now })],
      fix: [
        note(
          queue.waiting > 0
            ? 'Add consumers, or run them more often.'
            : 'Look for a slow job, or a message that waits out a retry.',
        ),
      ],
    };
  },
});
