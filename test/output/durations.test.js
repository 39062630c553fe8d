import fc from 'fast-check';
import { expect, test } from 'vitest';
import { clockTime, duration, parseDuration, typedDuration } from '../../src/output/durations.ts';

test.each([
  ['90', 90],
  ['90s', 90],
  ['4m', 240],
  ['4M', 240],
  ['1h30m', 5400],
  ['1h 30m', 5400],
  ['14d', 1_209_600],
  [' 2 min ', 120],
  ['2 Minutes', 120],
  ['2w', 1_209_600],
  ['1.5h', 5400],
  ['250ms', 0.25],
  ['0', 0],
  ['2 hrs\r\n', 7200],
])('%j is %d seconds', (typed, seconds) => {
  expect(parseDuration(typed)).toBe(seconds);
});

test.each(['', 'soon', '-5m', '6x', '1,5m', '1h30', '5m ago', '1e3', '1:30', '9'.repeat(400)])(
  '%j is no duration',
  (typed) => {
    expect(parseDuration(typed)).toBeUndefined();
  },
);

test('a duration that is printed for a command reads back exactly', () => {
  fc.assert(
    fc.property(fc.nat(1_209_600), (seconds) => parseDuration(typedDuration(seconds)) === seconds),
    { seed: 1 },
  );
});

test.each([
  [-3, '0 s'],
  [0.25, '250 ms'],
  [1.54, '1.5 s'],
  [90, '90 s'],
  [150, '2 min 30 s'],
  [5700, '1 h 35 min'],
  [86_399, '1 d'],
  [100_000, '1 d 4 h'],
])('%d seconds read as %s', (seconds, text) => {
  expect(duration(seconds)).toBe(text);
});

test('a time gets its date once it could be mistaken', () => {
  expect(clockTime(6120, 9000)).toBe('01:42 UTC');
  expect(clockTime(6120, 90_000)).toBe('1970-01-01 01:42 UTC');
});
