import { parseFunctionArn, type QueueAddress } from '../aws/address.ts';
import { queueArgument } from '../output/shell.ts';
import { count, list, sentence } from '../output/words.ts';
import { Block, Expression, resource } from './hcl.ts';
import type { Step } from './step.ts';

/** The range that Lambda allows for a mapping's maximum concurrency. */
export const MIN_CAP = 2;
export const MAX_CAP = 1000;

export type Limit = number | 'none';

interface Trigger {
  uuid: string;
  functionArn: string;
  maximumConcurrency?: number | undefined;
}

/** The mapping's maximum and the function's reserved concurrency. One that is left out stays as it is. */
interface Limits {
  cap?: Limit | undefined;
  reserved?: Limit | undefined;
}

function capForms({ uuid }: Trigger, name: string, cap: Limit) {
  const none = cap === 'none';
  const scaling = none ? '{}' : `MaximumConcurrency=${cap}`;
  return {
    text: none ? "remove the trigger's maximum concurrency" : `set the trigger's maximum concurrency to ${count(cap)}`,
    aws: ['lambda', 'update-event-source-mapping', '--uuid', uuid, '--scaling-config', scaling],
    terraform: resource('aws_lambda_event_source_mapping', name, {
      scaling_config: new Block({ maximum_concurrency: none ? new Expression('null') : cap }),
    }),
  };
}

function reservedForms(name: string, reserved: Limit) {
  const none = reserved === 'none';
  const size = none ? [] : ['--reserved-concurrent-executions', String(reserved)];
  return {
    text: none
      ? `remove the reserved concurrency of ${name}`
      : `reserve a concurrency of ${count(reserved)} for ${name}`,
    aws: ['lambda', `${none ? 'delete' : 'put'}-function-concurrency`, '--function-name', name, ...size],
    // To Terraform, -1 is no reservation.
    terraform: resource('aws_lambda_function', name, { reserved_concurrent_executions: none ? -1 : reserved }),
  };
}

/** `several`: the queue has other mappings, so the command must name this one's function. */
export function setConcurrency(
  queue: QueueAddress,
  trigger: Trigger,
  { cap, reserved }: Limits,
  several = false,
): Step {
  const { name, label } = parseFunctionArn(trigger.functionArn);
  const forms = [
    ...(reserved === undefined ? [] : [reservedForms(name, reserved)]),
    ...(cap === undefined ? [] : [capForms(trigger, name, cap)]),
  ];
  const [first, second] = forms;
  return {
    text: `${sentence(list(forms.map(({ text }) => text)))}.`,
    sets: {
      ...(cap !== undefined && { [`cap of ${trigger.uuid}`]: cap }),
      ...(reserved !== undefined && { [`reserved for ${name}`]: reserved }),
    },
    command: [
      'set-concurrency',
      queueArgument(queue),
      String(cap ?? trigger.maximumConcurrency ?? 'none'),
      ...(reserved === undefined ? [] : ['--reserved', String(reserved)]),
      ...(several ? ['--function', label] : []),
    ],
    ...(first && { aws: first.aws }),
    ...(second && { awsThen: second.aws }),
    terraform: forms.map(({ terraform }) => terraform).join('\n'),
  };
}
