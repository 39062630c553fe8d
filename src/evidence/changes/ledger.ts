import type { Aws } from '../../aws/session.ts';
import { DAY } from '../../output/durations.ts';
import { attempt } from '../collect/attempt.ts';
import { whyMissing } from '../snapshot/part.ts';
import type { Missing } from '../snapshot/schema.ts';
import { ACTIONS, type Action, aspectsOf, withoutVersion } from './actions.ts';
import type { Aspect } from './aspects.ts';
import { type Call, CLOCK_SLACK_SECONDS, callIn, changesIn, type Resource } from './records.ts';
import type { Change } from './schema.ts';

/** Every change to some resources from a moment until today, where a search looks only around one onset. */
export interface Ledger {
  /** Oldest first. Some are from before the moment, and show what a setting was. */
  changes: Change[];
  /** The calls whose records were not all read, by `Change.action`. */
  unread: Map<string, Missing>;
}

interface Scope {
  resources: readonly Resource[];
  aspects: readonly Aspect[];
  fromAt: number;
}

/** CloudTrail answers two calls a second, for the whole account. */
const AT_ONCE = 2;
/** A page is 50 events of one name, on any resource of the account. */
const MAX_PAGES = 8;
/** Of the 90 days that CloudTrail keeps, with room for the 15 by which a moment may be past. */
const HISTORY_SECONDS = 74 * DAY;

const TOO_MANY: Missing = { cause: 'timeout', reason: 'the account has too many records of them' };

/** A resource that was last changed before the moment costs no look-up. */
function actionsFor({ resources, aspects, fromAt }: Scope): { action: Action; resource: Resource }[] {
  return ACTIONS.filter((action) => aspectsOf(action).some((aspect) => aspects.includes(aspect))).flatMap((action) => {
    const resource = resources.find(
      ({ kind, modifiedAt = fromAt }) =>
        kind === action.kind && (action.isUndated || modifiedAt >= fromAt - CLOCK_SLACK_SECONDS),
    );
    return resource ? { action, resource } : [];
  });
}

export const unreadLedger = (why: Missing): Ledger => ({
  changes: [],
  unread: new Map(ACTIONS.map(({ eventName }) => [withoutVersion(eventName), why])),
});

export async function readLedger(aws: Aws, scope: Scope, signal: AbortSignal | undefined): Promise<Ledger> {
  const { resources, fromAt } = scope;
  const calls = new Map<string | undefined, Call>();
  const unread = new Map<string, Missing>();
  const StartTime = new Date((fromAt - HISTORY_SECONDS) * 1000);

  /** Newest first, as far as the moment. The rest of that page is what shows the earlier values. */
  async function read(
    AttributeKey: 'EventName' | 'ResourceName',
    AttributeValue: string,
    of: Resource,
    EndTime?: Date,
  ) {
    const input = { LookupAttributes: [{ AttributeKey, AttributeValue }], StartTime, EndTime, MaxResults: 50 };
    // An endpoint that was chosen serves one region.
    const region = aws.endpoint ? undefined : of.region;
    let NextToken: string | undefined;
    for (let pages = 0; pages < MAX_PAGES; pages++) {
      const { Events = [], ...page } = await aws.read('LookupEvents', { ...input, NextToken }, { signal, region });
      for (const { EventId, CloudTrailEvent = '' } of Events) {
        const call = callIn(CloudTrailEvent, resources);
        if (call) calls.set(EventId, call);
      }
      NextToken = page.NextToken;
      if (!NextToken || Number(Events.at(-1)?.EventTime) < fromAt * 1000) return true;
    }
    return false;
  }

  const refusals = new Map<string | undefined, Missing>();
  async function readAction({ action, resource }: { action: Action; resource: Resource }) {
    const refusal = refusals.get(resource.region);
    const part = refusal ? { missing: refusal } : await attempt(read('EventName', action.eventName, resource));
    const missing = 'data' in part && !part.data ? TOO_MANY : whyMissing(part);
    if (missing) unread.set(withoutVersion(action.eventName), missing);
    if (missing?.cause === 'denied' || missing?.cause === 'skipped') refusals.set(resource.region, missing);
  }
  for (const waiting = actionsFor(scope); waiting.length > 0; ) {
    await Promise.all(waiting.splice(0, AT_ONCE).map(readAction));
  }

  const changes = () => changesIn([...calls.values()].reverse(), 0);
  const lacking = changes().filter(({ at, settings }) => at >= fromAt && settings.some(({ from, to }) => to && !from));
  for (const resource of resources) {
    if (resource.indexedAs && lacking.some(({ kind, id }) => kind === resource.kind && id === resource.id))
      await attempt(read('ResourceName', resource.indexedAs, resource, new Date(fromAt * 1000)));
  }
  return { changes: changes(), unread };
}
