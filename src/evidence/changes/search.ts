import { AwsFailure } from '../../aws/failure.ts';
import type { Aws } from '../../aws/session.ts';
import { DAY } from '../../output/durations.ts';
import { ACTIONS, type Action, actionNamed, aspectsChanged, aspectsOf } from './actions.ts';
import type { Aspect } from './aspects.ts';
import { type Call, CLOCK_SLACK_SECONDS, callIn, changesIn, type Resource } from './records.ts';
import type { Change, ChangeSearch } from './schema.ts';

/** What could have brought one fault about, the likeliest first, and when it would have had to happen. */
export interface Suspicion {
  aspects: readonly Aspect[];
  fromAt: number;
  untilAt: number;
}

interface Lookup {
  key: 'EventName' | 'EventSource' | 'ResourceName';
  value: string;
  region?: string | undefined;
  /** The resource's own time of last change says that there is something to find. */
  isCertain?: boolean;
}

/** CloudTrail answers two calls a second, for the whole account. */
const AT_ONCE = 2;
/** A page is 50 events, and a release can deploy a hundred functions at once. */
const MAX_PAGES = 4;
const MAX_HISTORY_PAGES = 2;
const HISTORY_SECONDS = 90 * DAY;
/** Far more than a report shows. */
const MAX_CHANGES = 20;

/** An action and a resource that it could have changed in time. */
function mayHaveChanged({ kind, isUndated }: Action, resource: Resource, { fromAt }: Suspicion): boolean {
  return resource.kind === kind && (isUndated || (resource.modifiedAt ?? fromAt) >= fromAt - CLOCK_SLACK_SECONDS);
}

/**
 * By the name of the call, since CloudTrail files many under no resource at all, and a busy account's other writes run
 * to hundreds a minute. IAM's calls are too many to ask for one by one.
 */
function lookupsFor(suspicion: Suspicion, resources: readonly Resource[]): Lookup[] {
  const lookups = suspicion.aspects.flatMap((aspect) =>
    ACTIONS.filter((action) => aspectsOf(action).includes(aspect)).flatMap((action) =>
      resources
        .filter((resource) => mayHaveChanged(action, resource, suspicion))
        .flatMap(({ kind, id, region, modifiedAt }): Lookup[] => {
          if (kind === 'role') {
            return [
              { key: 'ResourceName', value: id, region },
              { key: 'EventSource', value: 'iam.amazonaws.com', region },
            ];
          }
          const isCertain = !action.isUndated && modifiedAt !== undefined && modifiedAt <= suspicion.untilAt;
          return [{ key: 'EventName', value: action.eventName, region, isCertain }];
        }),
    ),
  );
  return [...new Map(lookups.map((lookup) => [`${lookup.value} ${lookup.region}`, lookup])).values()];
}

/** Where to find what a change's settings were before it. */
function historyOf(change: Change, resources: readonly Resource[]): Lookup[] {
  const { indexedAs, region } = resources.find(({ kind, id }) => kind === change.kind && id === change.id) ?? {};
  const eventName = actionNamed(change.action)?.eventName ?? change.action;
  const byName: Lookup = { key: 'EventName', value: eventName, region };
  return indexedAs ? [{ key: 'ResourceName', value: indexedAs, region }, byName] : [byName];
}

/** A switch had the other value, and a variable of the environment is never recorded. */
const NEEDS_NO_HISTORY = ['enabled', 'environment', 'forceNewDeployment'];
const lacksEarlierValue = ({ settings }: Change) =>
  settings.some(({ name, from }) => from === undefined && !NEEDS_NO_HISTORY.includes(name));

/** The changes that could have brought a fault about. If time runs out after the first answer, it gives what it has. */
export async function readChanges(
  aws: Aws,
  suspicion: Suspicion,
  resources: readonly Resource[],
  signal: AbortSignal | undefined,
): Promise<ChangeSearch> {
  const { aspects, fromAt, untilAt } = suspicion;
  const calls = new Map<string | undefined, Call>();
  let wasAnswered = false;

  /** Whether it reached the end. */
  async function read({ key, value, region }: Lookup, period: [number, number], isDone: (pages: number) => boolean) {
    const [StartTime, EndTime] = period.map((at) => new Date(at * 1000));
    const input = { LookupAttributes: [{ AttributeKey: key, AttributeValue: value }], StartTime, EndTime };
    let NextToken: string | undefined;
    for (let pages = 1; ; pages++) {
      const page = await aws.read('LookupEvents', { ...input, MaxResults: 50, NextToken }, { signal, region });
      wasAnswered = true;
      // Newest first, and only their order parts two calls of one second.
      for (const { EventId, CloudTrailEvent = '' } of page.Events ?? []) {
        const call = callIn(CloudTrailEvent, resources);
        if (call) calls.set(EventId, call);
      }
      NextToken = page.NextToken;
      if (!NextToken || isDone(pages)) return !NextToken;
    }
  }

  async function readAll(lookups: Lookup[], period: [number, number], isDone: (pages: number) => boolean) {
    const outcomes = await Promise.allSettled(lookups.map((lookup) => read(lookup, period, isDone)));
    for (const outcome of outcomes) {
      // A role may be denied in IAM's region alone, and what the other look-ups found still stands.
      if (outcome.status === 'rejected' && !(wasAnswered && outcome.reason instanceof AwsFailure)) throw outcome.reason;
    }
    return outcomes.every((outcome) => outcome.status === 'fulfilled' && outcome.value);
  }

  const found = () =>
    changesIn([...calls.values()].reverse(), fromAt).filter((change) =>
      aspectsChanged(change).some((aspect) => aspects.includes(aspect)),
    );

  let isComplete = true;
  const traced = new Set<string>();
  for (let waiting = lookupsFor(suspicion, resources); waiting.length > 0; ) {
    const reachedEnd = await readAll(waiting.splice(0, AT_ONCE), [fromAt, untilAt], (pages) => pages >= MAX_PAGES);
    isComplete &&= reachedEnd;
    const untraced = found().find((change) => lacksEarlierValue(change) && !traced.has(change.action));
    if (untraced) {
      traced.add(untraced.action);
      const isDone = (pages: number) => pages >= MAX_HISTORY_PAGES || !found().some(lacksEarlierValue);
      await readAll(historyOf(untraced, resources), [untilAt - HISTORY_SECONDS + DAY, fromAt], isDone);
    }
    // The look-ups that are left are for less likely causes, and each costs half a second.
    if (found().length > 0) waiting = waiting.filter(({ isCertain }) => isCertain);
  }
  return { fromAt, untilAt, isComplete, changes: found().slice(-MAX_CHANGES) };
}
