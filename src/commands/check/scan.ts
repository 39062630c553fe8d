import pLimit from 'p-limit';
import { collector } from '../../evidence/collect/snapshots.ts';
import type { Report } from '../diagnose/report/report.ts';
import { type Entry, entryOf, type Reading, reportOn, type Wishes } from './assess.ts';
import { sharedLookups } from './lookups.ts';
import type { ReportFrom } from './retries.ts';
import { screen, settingsOnly } from './screen.ts';
import { type Connect, type Problem, type SelectedQueue, type Selection, type Site, select } from './select.ts';

/** A call takes 280 series of six hours, so each of the screen's steps fills one or two. */
const BATCH_QUEUES = 280;
/** A full snapshot takes 10 to 20 more series by the minute, so this many fill a call or two. */
const FULL_QUEUES = 25;
/** One waits for AWS while another is worked on. More would only take memory. */
const AT_ONCE = 2;

export interface ScanOptions {
  selection: Selection;
  connect: Connect;
  wishes: Wishes;
  /** Advice counts. It rests on every series, past incidents included, so no queue can be screened out. */
  audit: boolean;
  progress(done: number, total: number): void;
  /** What to keep of each queue. */
  keep?: ((reading: Reading, report: Report | undefined) => Entry) | undefined;
}

export interface Scan {
  entries: Entry[];
  problems: Problem[];
}

const chunksOf = <Item>(items: Item[], size: number): Item[][] =>
  Array.from({ length: Math.ceil(items.length / size) }, (_, index) => items.slice(index * size, (index + 1) * size));

/** Screens every queue that is selected, and gives each that does not pass the same snapshot and rules as `diagnose`. */
export async function scan(options: ScanOptions): Promise<Scan> {
  const { selection, connect, wishes, audit, progress, keep = entryOf } = options;
  const { sites, problems } = await select(selection, connect);
  const total = sites.reduce((count, { queues }) => count + queues.length, 0);
  const entries: Entry[] = [];
  const [inBatchTurn, inFullTurn] = [pLimit(AT_ONCE), pLimit(AT_ONCE)];

  async function scanBatch({ aws }: Site, queues: SelectedQueue[], lookupsOf: ReturnType<typeof sharedLookups>) {
    const { readers, snapshot: take } = collector(aws);
    const readersOf = (queue: SelectedQueue) => ({ ...readers, lookups: lookupsOf(queue) });
    const place = { region: aws.region, profile: aws.profile };
    const finish = (reading: Omit<Reading, 'place'>, report: Report | undefined) =>
      progress(entries.push(keep({ ...reading, place }, report)), total);

    // Each step ends for all the queues before the next begins, so that their requests for series share calls.
    const settings = await Promise.all(
      queues.map(async (queue) => ({ queue, snapshot: await take(queue, settingsOnly(readersOf(queue))) })),
    );
    const doubtful = await Promise.all(
      settings.map(async ({ queue, snapshot }) => {
        const report = reportOn(queue, snapshot, wishes);
        const reportFrom: ReportFrom = async (using) => reportOn(queue, await take(queue, using), wishes);
        const pass = report && queue.own && !audit ? await screen(report, readersOf(queue), reportFrom) : undefined;
        if (report && !pass) return [queue];
        finish({ queue, snapshot, pass }, report);
        return [];
      }),
    );
    await inFullTurn.map(chunksOf(doubtful.flat(), FULL_QUEUES), (chunk) =>
      Promise.all(
        chunk.map(async (queue) => {
          const snapshot = await take(queue, readersOf(queue));
          finish({ queue, snapshot, pass: undefined }, reportOn(queue, snapshot, wishes));
        }),
      ),
    );
  }

  progress(0, total);
  await Promise.all(
    sites.map((site) => {
      const lookupsOf = sharedLookups(site, audit);
      return inBatchTurn.map(chunksOf(site.queues, BATCH_QUEUES), (queues) => scanBatch(site, queues, lookupsOf));
    }),
  );
  return { entries, problems };
}
