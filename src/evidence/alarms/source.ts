import { defineSource } from '../source.ts';

export const alarms = defineSource({
  stage: 'always',
  calls: ['DescribeAlarms'],
  inputs: { alarmList: { label: 'alarms', hidesHarm: 'never', parts: ({ alarms }) => [alarms] } },
  load: () => import('./collect.ts'),
});
