import { allPages } from '../../aws/paging.ts';
import type { Aws, CallOptions } from '../../aws/session.ts';
import { fieldsOf, parseFields, textAt } from '../logs/json.ts';

export interface AlarmChange {
  at: number;
  name: string;
  state: string;
}

/** When an alarm went off and when it stopped. An idle queue's alarms pass in and out of INSUFFICIENT_DATA all day. */
export async function readAlarmChanges(
  aws: Aws,
  name: string,
  [fromAt, untilAt]: [number, number],
  options?: CallOptions,
): Promise<AlarmChange[]> {
  const [StartDate, EndDate] = [new Date(fromAt * 1000), new Date(untilAt * 1000)];
  const input = { AlarmName: name, HistoryItemType: 'StateUpdate' as const, StartDate, EndDate, MaxRecords: 100 };
  const items = await allPages(async (NextToken) => {
    const page = await aws.read('DescribeAlarmHistory', { ...input, NextToken }, options);
    return [page.AlarmHistoryItems, page.NextToken];
  });
  return items.flatMap(({ Timestamp, HistoryData = '' }) => {
    const { oldState, newState } = parseFields(HistoryData) ?? {};
    const [was, state] = [oldState, newState].map((each) => textAt(fieldsOf(each), 'stateValue'));
    return Timestamp && state && [was, state].includes('ALARM')
      ? [{ at: Math.floor(Timestamp.getTime() / 1000), name, state }]
      : [];
  });
}
