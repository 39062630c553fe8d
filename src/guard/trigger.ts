import { parseFunctionArn } from '../aws/address.ts';
import type { Input } from '../aws/operations.ts';
import type { WritableAws } from '../aws/session.ts';
import { parseMapping } from '../evidence/lambda/calls.ts';
import { dataOf } from '../evidence/snapshot/part.ts';
import type { ConsumerRecord, Mapping, Snapshot } from '../evidence/snapshot/schema.ts';
import { duration, MINUTE } from '../output/durations.ts';
import { UserError } from '../output/errors.ts';
import { queueArgument } from '../output/shell.ts';
import { ChangedSincePlan, type Context, nothingToDo, type Proposal, refuse, type Settled } from './action.ts';
import { attributesOf, required } from './preflight.ts';
import { lostReply, notReadBack, poll, SETTLING_SECONDS, unconfirmed } from './verify.ts';

/** Lambda usually takes under a minute to start or stop its pollers. */
const TRANSITION_SECONDS = 5 * MINUTE;

const GOALS = {
  pause: { from: 'Enabled', via: 'Disabling', to: 'Disabled' },
  resume: { from: 'Disabled', via: 'Enabling', to: 'Enabled' },
} as const;

type Verb = keyof typeof GOALS;

export const labelOf = ({ functionArn }: Mapping): string => parseFunctionArn(functionArn).label;

export interface Trigger {
  mapping: ConsumerRecord;
  /** The queue's other mappings. */
  others: ConsumerRecord[];
}

/** The one mapping that was meant, or the refusal to guess. */
export function chooseTrigger(verb: Verb, { queue, consumers }: Snapshot, typed?: string): Trigger | Proposal {
  const all = required(consumers, `the Lambda triggers of ${queue.name}`);
  const exact = all.filter((mapping) =>
    [labelOf(mapping), mapping.functionArn, mapping.uuid].some((is) => is === typed),
  );
  const byName = all.filter(({ functionArn }) => typed === undefined || parseFunctionArn(functionArn).name === typed);
  const [mapping, ...rivals] = exact.length > 0 ? exact : byName;
  if (mapping && rivals.length === 0) return { mapping, others: all.filter((other) => other !== mapping) };

  const plan = { action: verb, queue, summary: `${verb === 'pause' ? 'Pause' : 'Resume'} a Lambda trigger.` };
  if (all.length === 0) {
    return refuse(plan, {
      id: 'no-trigger',
      reason: `${queue.name} has no Lambda trigger in this account. Any other consumer is stopped and started where it runs.`,
    });
  }
  return refuse(plan, {
    id: 'which-function',
    reason: mapping ? `${queue.name} has several triggers.` : `${queue.name} does not trigger ${typed}.`,
    next: all.map((each) => ({
      text: `For ${labelOf(each)}, which is ${each.state.toLowerCase()}:`,
      command: [verb, queueArgument(queue), '--function', labelOf(each)],
    })),
  });
}

async function readMapping({ aws, signal }: Context, { uuid }: Mapping): Promise<Mapping> {
  return parseMapping(await aws.read('GetEventSourceMapping', { UUID: uuid }, { signal }));
}

async function awaitState(context: Context, mapping: Mapping, arrived: (now: Mapping) => boolean): Promise<void> {
  let { state } = mapping;
  const look = async () => {
    const now = await readMapping(context, mapping);
    state = now.state;
    context.progress(`Waiting for Lambda: the trigger is ${state}`);
    return arrived(now);
  };
  if (await poll(look, TRANSITION_SECONDS, context.signal)) return;
  throw new UserError(
    `${context.signal.aborted ? 'Interrupted' : `Gave up after ${duration(TRANSITION_SECONDS)}`} with the trigger still ${state}.`,
    'Run the same command again to go on waiting.',
  );
}

/** What to do about a mapping that is not in the state that `verb` starts from. With a `context`, waits for one on its way. */
export async function alreadyUnderWay(
  verb: Verb,
  { queue }: Snapshot,
  mapping: Mapping,
  context: Context | undefined,
): Promise<Proposal | Settled | undefined> {
  const { from, via, to } = GOALS[verb];
  const subject = `The trigger from ${queue.name} to ${labelOf(mapping)}`;
  if (mapping.state === from) return undefined;
  const waits = context && mapping.state === via;
  if (waits) await awaitState(context, mapping, ({ state }) => state === to);
  if (waits || mapping.state === to) {
    return nothingToDo(verb, queue, `${subject} is already ${to.toLowerCase()}.`);
  }
  return refuse(
    { action: verb, queue, summary: `${subject} would be ${to.toLowerCase()}.` },
    {
      id: 'trigger-busy',
      reason: `It is ${mapping.state}, and Lambda takes no change until that ends. Try in a minute.`,
    },
  );
}

/** Updates a mapping unless it has changed since the plan, and waits until Lambda has carried that out. */
export async function switchTrigger(
  verb: Verb,
  context: Context<WritableAws>,
  mapping: Mapping,
  maximumConcurrency?: number,
): Promise<void> {
  const settings = (of: Mapping) => [of.state, of.functionArn, of.maximumConcurrency, of.filtered].join();
  if (settings(await readMapping(context, mapping)) !== settings(mapping)) {
    throw new ChangedSincePlan('Someone has changed the trigger.');
  }
  const input: Input<'UpdateEventSourceMapping'> = { UUID: mapping.uuid, Enabled: verb === 'resume' };
  if (maximumConcurrency) input.ScalingConfig = { MaximumConcurrency: maximumConcurrency };
  const lost = await lostReply(context.aws.write('UpdateEventSourceMapping', input));
  if (lost) {
    const moved = async () => settings(await readMapping(context, mapping)) !== settings(mapping);
    if (!(await poll(moved, SETTLING_SECONDS, context.signal).catch(() => false))) throw unconfirmed(lost);
  }
  const arrived = (now: Mapping) =>
    now.state === GOALS[verb].to && (!maximumConcurrency || now.maximumConcurrency === maximumConcurrency);
  await awaitState(context, mapping, arrived).catch(notReadBack);
}

/** Lambda checks this at each update of a mapping, though the two values can drift apart in between. */
export function driftNotes({ queue }: Snapshot, mapping: ConsumerRecord): string[] {
  const timeout = dataOf(mapping.function)?.timeoutSeconds ?? 0;
  if (timeout <= attributesOf(queue).visibilitySeconds) return [];
  return [
    `Lambda may reject this, since the function's timeout of ${duration(timeout)} is above the visibility timeout. If so, run set-visibility first.`,
  ];
}
