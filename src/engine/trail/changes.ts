import { aspectsChanged } from '../../evidence/changes/actions.ts';
import type { Aspect } from '../../evidence/changes/aspects.ts';
import type { Onset } from '../../evidence/changes/onset.ts';
import type { Change, Setting } from '../../evidence/changes/schema.ts';
import { duration, MINUTE } from '../../output/durations.ts';
import { list } from '../../output/words.ts';
import type { BlamedChange } from './signals.ts';

/** An onset is the start of a minute, and the change may have come within it or the next. */
const SAME_MOMENT_SECONDS = 2 * MINUTE;
const MAX_BLAMED = 3;

/** What each call does to the resource, for those whose settings do not say it. */
const DEEDS: Record<string, string> = {
  PurgeQueue: 'purged',
  RemovePermission: 'removed a permission from',
  StartMessageMoveTask: 'started a redrive from',
  UpdateFunctionCode: 'deployed new code to',
  UpdateFunctionConfiguration: 'changed the configuration of',
  DeleteFunctionConcurrency: 'removed the reserved concurrency of',
  DeleteEventSourceMapping: 'deleted a trigger of',
  LambdaESMDisabled: 'disabled the trigger of',
  PutRolePolicy: 'rewrote a policy of',
  DeleteRolePolicy: 'deleted a policy of',
  DetachRolePolicy: 'detached a policy from',
  UpdateAssumeRolePolicy: 'changed the trust policy of',
  PutRolePermissionsBoundary: 'set a permissions boundary on',
  Unsubscribe: 'removed a subscription of',
  DeleteTopic: 'deleted',
  DisableRule: 'disabled',
  RemoveTargets: 'removed a target of',
  DeleteRule: 'deleted',
  PutTargets: 'changed the targets of',
  DisableKey: 'disabled',
  ScheduleKeyDeletion: 'scheduled the deletion of',
  PutKeyPolicy: 'changed the policy of',
  DeleteService: 'deleted',
  StopPipe: 'stopped',
};

const IN_SECONDS = [
  'VisibilityTimeout',
  'MessageRetentionPeriod',
  'DelaySeconds',
  'timeout',
  'maximumBatchingWindowInSeconds',
];
const NAMES: Record<string, string> = {
  DelaySeconds: 'delay',
  KmsMasterKeyId: 'KMS key',
  MessageRetentionPeriod: 'retention',
  memorySize: 'memory',
  maximumBatchingWindowInSeconds: 'batching window',
  reservedConcurrentExecutions: 'reserved concurrency',
  vpcConfig: 'VPC',
};

const nameOf = ({ name }: Setting) => NAMES[name] ?? name.replace(/(?<=[a-z])[A-Z]/g, ' $&').toLowerCase();

function valuesOf({ name, from, to }: Setting): string {
  const shown = (value: string) =>
    IN_SECONDS.includes(name) ? duration(Number(value)) : name === 'memorySize' ? `${value} MB` : value;
  if (to === undefined || name === 'KmsMasterKeyId') return '';
  return `${from === undefined ? '' : ` from ${shown(from)}`} to ${shown(to)}`;
}

function deedOf({ action, resource, settings }: Change): string {
  const setting = (wanted: string) => settings.find(({ name }) => name === wanted);
  const [version, enabled] = [setting('functionVersion'), setting('enabled')];
  if (version?.to)
    return `moved ${resource} ${version.from ? `from version ${version.from} to` : 'to version'} ${version.to}`;
  if (enabled?.to === 'false') return `disabled ${resource}`;
  const told = settings.filter((one) => one !== enabled && one.name !== 'forceNewDeployment');
  const [only] = told;
  if (!only && enabled) return `enabled ${resource}`;
  if (!only) return `${DEEDS[action] ?? (setting('forceNewDeployment') ? 'redeployed' : 'changed')} ${resource}`;
  if (told.length === 1) return `changed the ${nameOf(only)} of ${resource}${valuesOf(only)}`;
  return `changed ${resource}: ${list(told.map((one) => `its ${nameOf(one)}${valuesOf(one)}`))}`;
}

const THROUGH: Record<NonNullable<Change['via']>, string> = {
  Terraform: ', through Terraform',
  CloudFormation: ', through CloudFormation',
  Pulumi: ', through Pulumi',
  console: ', in the console',
  CLI: ', with the AWS CLI',
  script: ', with a script',
  AWS: '',
};

/** Who did what, and through what, as a clause. */
export const summaryOf = (change: Change): string =>
  `${change.who} ${deedOf(change)}${change.via ? THROUGH[change.via] : ''}`;

/** The changes that could have brought a fault about and came shortly before it, the likeliest first. */
export function blame(
  changes: readonly Change[],
  aspects: readonly Aspect[],
  { fromAt, untilAt }: Onset,
  sinceAt: number,
): BlamedChange[] {
  const rankOf = (change: Change) => aspects.findIndex((aspect) => aspectsChanged(change).includes(aspect));
  const switchesOn = ({ settings }: Change) =>
    settings.length === 1 && settings[0]?.name === 'enabled' && settings[0].to === 'true';
  const fitting = changes.filter(
    (one) => one.at >= fromAt && one.at <= untilAt && rankOf(one) >= 0 && !switchesOn(one),
  );
  // Where something came before the onset, what came just after it is someone's answer to it.
  const before = fitting.filter(({ at }) => at <= sinceAt + SAME_MOMENT_SECONDS);
  // New code reaches an alias only when that is moved.
  const isMove = ({ kind }: Change) => Number(kind === 'alias');
  return (before.length > 0 ? before : fitting)
    .sort(
      (a, b) => rankOf(a) - rankOf(b) || isMove(b) - isMove(a) || Math.abs(a.at - sinceAt) - Math.abs(b.at - sinceAt),
    )
    .slice(0, MAX_BLAMED)
    .map((change) => ({
      ...change,
      summary: summaryOf(change),
    }));
}
