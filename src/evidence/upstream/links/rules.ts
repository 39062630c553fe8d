import { parseArn } from '../../../aws/address.ts';
import { failedAs } from '../../../aws/failure.ts';
import { allPages } from '../../../aws/paging.ts';
import type { Job } from '../../reading/job.ts';
import type { ProducerAddress } from '../address.ts';
import type { Link } from '../schema.ts';

export const listBuses = ({ aws }: Job, signal: AbortSignal): Promise<string[]> =>
  allPages(async (NextToken) => {
    const page = await aws.read('ListEventBuses', { NextToken }, { signal });
    return [page.EventBuses?.flatMap(({ Name }) => Name ?? []), page.NextToken];
  });

/** The ARNs of the rules of one bus that have the queue as a target. */
export function rulesOn({ aws, queue }: Job, bus: string, signal: AbortSignal): Promise<string[]> {
  const { partition, region, account } = parseArn(queue.arn);
  const prefix = `arn:${partition}:events:${region}:${account}:rule/${bus === 'default' ? '' : `${bus}/`}`;
  return allPages(async (NextToken) => {
    const input = { TargetArn: queue.arn, EventBusName: bus, NextToken };
    const page = await aws.read('ListRuleNamesByTarget', input, { signal });
    return [page.RuleNames?.map((name) => prefix + name), page.NextToken];
  });
}

/** A target's input may hold a secret, and is not kept. */
export async function readTarget({ aws, queue }: Job, rule: ProducerAddress, signal: AbortSignal): Promise<Link> {
  const options = { signal, region: rule.region };
  const found = await Promise.all([
    aws.read('DescribeRule', { Name: rule.name, EventBusName: rule.bus }, options),
    // A rule has five targets at most, which is one page.
    aws.read('ListTargetsByRule', { Rule: rule.name, EventBusName: rule.bus }, options),
  ]).catch((error: unknown) => {
    if (!failedAs(error, 'not-found')) throw error;
  });
  if (!found) return { state: 'deleted', others: 0 };
  const [{ State }, { Targets = [] }] = found;
  const target = Targets.find(({ Arn }) => Arn === queue.arn);
  return {
    state: !target ? 'absent' : State === 'DISABLED' ? 'disabled' : 'connected',
    others: Targets.filter(({ Arn }) => Arn !== queue.arn).length,
    dlqArn: target?.DeadLetterConfig?.Arn,
    roleArn: target?.RoleArn,
    hasGroupId: target && Boolean(target.SqsParameters?.MessageGroupId),
  };
}
