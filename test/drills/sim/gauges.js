/**
 * When a gauge's reading is true, in seconds from the start of the minute that it is stamped with. Measured on 71
 * readings of Senzing's CloudWatch exports, against their deletes (the README has the credit).
 */
const OFFSETS = [
  -53, -51, -50, -49, -43, -41, -40, -38, -35, -31, -29, -26, -24, -23, -23, -22, -21, -20, -20, -19, -15, -10, -10, -8,
  -6, -5, -5, -4, -2, 0, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 3, 4, 5, 5, 5, 6, 6, 6, 6, 7, 7, 7, 8, 9, 9, 11, 11, 11, 12, 12,
  13, 14, 14, 17, 18, 20, 23, 24, 27, 38, 60,
];

export const gaugeOffset = (random) => random.pick(OFFSETS);
