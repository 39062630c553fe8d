import { parseFunctionArn } from '../../aws/address.ts';
import type { Job } from '../reading/job.ts';
import { dataOf, mapPart } from '../snapshot/part.ts';

export async function collect({ lookups, queue, partsOf }: Job) {
  const [all, { dlq }, { consumers }] = await Promise.all([lookups.alarms(), partsOf('dlq'), partsOf('lambda')]);
  const functionNames = dataOf(consumers)?.map(({ functionArn }) => parseFunctionArn(functionArn).name) ?? [];
  const subjects = new Set([queue.name, dlq?.name, ...functionNames]);
  return {
    alarms: mapPart(all, (alarms) =>
      alarms.filter(({ watches }) => watches.some(({ subject }) => subjects.has(subject))),
    ),
  };
}
