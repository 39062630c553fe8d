import { expect, test } from 'vitest';
import { diagnoseDirectly } from './direct.js';
import { simulate } from './simulate.js';

test('a blocked group stays critical through its first minutes, while its repeats are few', async () => {
  const { world, replay } = simulate('fifo-poison-head', 7100);
  const story = replay();
  const statuses = [];
  for (const minutes of [9, 10, 11, 12]) {
    story.world.run(Math.floor(world.faultAt / 60 + minutes) * 60);
    statuses.push((await diagnoseDirectly(story)).report.status);
  }
  expect(statuses).toEqual(['critical', 'critical', 'critical', 'critical']);
});
