import type { Aws } from '../aws/session.ts';
import { readAlarms } from '../collect/alarms.ts';
import { attempt } from '../collect/attempt.ts';
import { readMappings } from '../collect/functions.ts';
import type { Lookups } from '../collect/lookups.ts';
import { mapPart } from '../collect/snapshots.ts';
import { parseArn, parseFunctionArn } from '../snapshot/address.ts';
import { dataOf } from '../snapshot/part.ts';
import type { Part } from '../snapshot/schema.ts';
import type { SelectedQueue, Site } from './select.ts';

/** Each queue costs up to two of Lambda's ten calls a second. A page of the whole list costs one, for 100 mappings. */
const MOST_ASKED_SINGLY = 4;
/** Alarms only lead to advice, so unless advice counts, a list of many thousands is not waited for. */
const ALARM_PATIENCE_SECONDS = 4;

/** Answers many questions from one list. */
function indexed<Item>(all: Promise<Part<Item[]>>, keysOf: (item: Item) => string[]) {
  const index = all.then((part) =>
    mapPart(part, (items) => {
      const byKey = new Map<string, Item[]>();
      for (const item of items) {
        for (const key of keysOf(item)) if (!byKey.get(key)?.push(item)) byKey.set(key, [item]);
      }
      return byKey;
    }),
  );
  return async (...keys: string[]) =>
    mapPart(await index, (byKey) => [...new Set(keys.flatMap((key) => byKey.get(key) ?? []))]);
}

function withListedMappings(aws: Aws, lookups: Lookups): Lookups {
  const all = attempt(readMappings(aws, {}));
  const mappingsOf = indexed(all, ({ sourceArn, mapping }) => [sourceArn, mapping.functionArn]);
  return { ...lookups, mappingsOfQueue: mappingsOf, mappingsOfFunction: mappingsOf };
}

/** The look-ups for each queue of a site. Mappings and alarms are listed once for them all. */
export function sharedLookups({ aws, queues, lookups: direct }: Site, allAlarms: boolean) {
  const lookups = queues.length > MOST_ASKED_SINGLY ? withListedMappings(aws, direct) : direct;
  const signal = allAlarms ? undefined : AbortSignal.timeout(ALARM_PATIENCE_SECONDS * 1000);
  const alarmsOn = indexed(attempt(readAlarms(aws, {}, { signal })), ({ watches }) =>
    watches.map(({ subject }) => subject),
  );
  const functionArnsOf = async (arn: string) =>
    dataOf(await lookups.mappingsOfQueue(arn))?.map(({ mapping }) => mapping.functionArn) ?? [];

  // Functions are read at a fixed pace, which is the slowest part of a scan, so that starts now for every batch.
  for (const { arn, own } of queues) {
    if (own) void functionArnsOf(arn).then((arns) => arns.map(lookups.function));
  }

  return (queue: SelectedQueue): Lookups => ({
    ...lookups,
    async alarms() {
      const { arn = queue.arn, attributes } = dataOf(await lookups.attributes(queue)) ?? {};
      const functionNames = (await functionArnsOf(arn)).map((functionArn) => parseFunctionArn(functionArn).name);
      return alarmsOn(queue.name, parseArn(attributes?.redrive?.dlqArn ?? '').resource, ...functionNames);
    },
  });
}
