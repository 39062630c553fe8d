import { expect, test } from 'vitest';
import { diagnoseDirectly } from './direct.js';
import { simulate } from './simulate.js';

test.for([
  ['a blocked group whose repeats are still few', 'fifo-poison-head', 7100, 9, 'critical'],
  ['messages held in flight after a step that overshoots', 'crashed-holding', 7200, 11, 'warning'],
])('the status stays for %s', async ([, name, seed, firstMinute, status]) => {
  const { world, replay } = simulate(name, seed);
  const story = replay();
  for (let minute = firstMinute; minute < firstMinute + 4; minute += 1) {
    story.world.run(Math.floor(world.faultAt / 60 + minute) * 60);
    expect((await diagnoseDirectly(story)).report.status, `minute ${minute}`).toBe(status);
  }
});
