import deadLetters from './cases/dead-letters.js';
import duplicates from './cases/duplicates.js';
import fifo from './cases/fifo.js';
import hygiene from './cases/hygiene.js';
import loss from './cases/loss.js';
import stuck from './cases/stuck.js';
import trail from './cases/trail.js';

/** For each rule, the stories on which it fires (with what it must say) and the look-alikes on which it stays quiet. */
export const CASES = { ...duplicates, ...stuck, ...deadLetters, ...loss, ...fifo, ...hygiene, ...trail };

export const firing = (id) =>
  Object.entries(CASES[id].fires).map(([name, entry]) => {
    const [story, expected = {}] = [entry].flat();
    return { name, story, expected };
  });

export const everyFiringStory = () => Object.keys(CASES).flatMap((id) => firing(id).map(({ story }) => story));
