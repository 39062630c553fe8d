import { parseFunctionArn, type QueueAddress } from '../aws/address.ts';
import { duration } from '../output/durations.ts';
import { queueArgument } from '../output/shell.ts';
import { Block, resource } from './hcl.ts';
import type { Step } from './step.ts';

/** The least reserved concurrency that AWS advises for a function that SQS triggers. */
export const ADVISED_RESERVE = 5;

interface Trigger {
  uuid: string;
  functionArn: string;
}

const nameOf = ({ functionArn }: Trigger) => parseFunctionArn(functionArn).name;

function updateMapping(trigger: Trigger, flags: string[], body: Parameters<typeof resource>[2]) {
  return {
    aws: ['lambda', 'update-event-source-mapping', '--uuid', trigger.uuid, ...flags],
    terraform: resource('aws_lambda_event_source_mapping', nameOf(trigger), body),
  };
}

/** `several`: the queue has other mappings, so the command must name this one's function. */
function ourCommand(verb: string, queue: QueueAddress, trigger: Trigger, several: boolean): string[] {
  return [verb, queueArgument(queue), ...(several ? ['--function', parseFunctionArn(trigger.functionArn).label] : [])];
}

export const pause = (queue: QueueAddress, trigger: Trigger, several = false): Step => ({
  text: 'Pause the trigger. Messages wait safely in the queue.',
  command: ourCommand('pause', queue, trigger, several),
  ...updateMapping(trigger, ['--no-enabled'], { enabled: false }),
});

export const resume = (queue: QueueAddress, trigger: Trigger, several = false): Step => ({
  text: 'Turn the trigger back on.',
  command: ourCommand('resume', queue, trigger, several),
  ...updateMapping(trigger, ['--enabled'], { enabled: true }),
});

export const setMaximumConcurrency = (trigger: Trigger, most: number): Step => ({
  text: `Set the mapping's maximum concurrency to ${most}.`,
  ...updateMapping(trigger, ['--scaling-config', `MaximumConcurrency=${most}`], {
    scaling_config: new Block({ maximum_concurrency: most }),
  }),
});

export const reportItemFailures = (trigger: Trigger): Step => ({
  text: 'First allow partial responses, or the next step loses messages.',
  ...updateMapping(trigger, ['--function-response-types', 'ReportBatchItemFailures'], {
    function_response_types: ['ReportBatchItemFailures'],
  }),
});

export const setBatchSize = (trigger: Trigger, size: number): Step => ({
  text: `Lower the batch size to ${size}, so that each invocation has less to do.`,
  ...updateMapping(trigger, ['--batch-size', String(size)], { batch_size: size }),
});

export const setReservedConcurrency = (trigger: Trigger, reserved: number): Step => ({
  text: `Reserve a concurrency of ${reserved} for ${nameOf(trigger)}.`,
  aws: [
    'lambda',
    'put-function-concurrency',
    '--function-name',
    nameOf(trigger),
    '--reserved-concurrent-executions',
    String(reserved),
  ],
  terraform: resource('aws_lambda_function', nameOf(trigger), { reserved_concurrent_executions: reserved }),
});

export const setFunctionTimeout = (trigger: Trigger, seconds: number): Step => ({
  text: `Raise the function's timeout to ${duration(seconds)}.`,
  aws: ['lambda', 'update-function-configuration', '--function-name', nameOf(trigger), '--timeout', String(seconds)],
  terraform: resource('aws_lambda_function', nameOf(trigger), { timeout: seconds }),
});
