import { dataOf } from '../../evidence/snapshot/part.ts';
import { defineSignal } from './define.ts';
import { LAMBDAS } from './lambdas.ts';

export const ALARMS = defineSignal({
  name: 'alarms',
  about: 'the CloudWatch alarms on the queue, its DLQ and its functions',
  needs: ['alarmList'],
  read: ({ snapshot }) => dataOf(snapshot.alarms) ?? [],
});

export const MODIFICATIONS = defineSignal({
  name: 'modifications',
  about: 'when the queue, its triggers and its functions were last changed',
  uses: [LAMBDAS],
  read: ({ queue, lambdas = [] }) =>
    [
      { what: 'the queue', at: queue.modifiedAt === queue.createdAt ? undefined : queue.modifiedAt },
      ...lambdas.flatMap(({ name, modifiedAt, function: lambda }) => [
        { what: `the trigger of ${name}`, at: modifiedAt },
        { what: name, at: lambda?.modifiedAt },
      ]),
    ].flatMap(({ what, at }) => (at === undefined ? [] : [{ what, at }])),
});
