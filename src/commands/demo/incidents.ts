import type { Snapshot } from '../../evidence/snapshot/schema.ts';
import { MINUTE } from '../../output/durations.ts';

/** Snapshots of drills, which scripts/demo.js writes in the format of `--save`. The first is the default. */
export const INCIDENTS = {
  duplicates: () => import('./snapshots/duplicates.json'),
  'stuck-in-flight': () => import('./snapshots/stuck-in-flight.json'),
  poison: () => import('./snapshots/poison.json'),
  'not-reaching-dlq': () => import('./snapshots/not-reaching-dlq.json'),
  'whole-batch': () => import('./snapshots/whole-batch.json'),
  'fifo-block': () => import('./snapshots/fifo-block.json'),
  'retention-loss': () => import('./snapshots/retention-loss.json'),
  'bad-deploy': () => import('./snapshots/bad-deploy.json'),
  'healthy-burst': () => import('./snapshots/healthy-burst.json'),
} satisfies Record<string, () => Promise<{ default: unknown }>>;

export type Incident = keyof typeof INCIDENTS;

/** The incident's snapshot, as if it had been taken in the minute of `now`. */
export async function incidentAt(incident: Incident, now: number): Promise<Snapshot> {
  const { default: saved } = await INCIDENTS[incident]();
  const shift = (Math.floor(now / MINUTE) - Math.floor(saved.takenAt / MINUTE)) * MINUTE;
  return JSON.parse(JSON.stringify(saved), (key, value) => (/^at$|At$/.test(key) ? value + shift : value));
}
