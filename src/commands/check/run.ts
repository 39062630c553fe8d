import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseReference } from '../../aws/reference.ts';
import { type Aws, connect } from '../../aws/session.ts';
import { EXIT_BY_STATUS } from '../../cli/exit-codes.ts';
import { type CommonOptions, invocationOf } from '../../cli/options.ts';
import { withProgress } from '../../cli/progress.ts';
import { ruleIdOf } from '../../cli/rule-ids.ts';
import { print, screenOf } from '../../cli/terminal.ts';
import type { Severity } from '../../engine/rules/rule.ts';
import type { Context } from '../../guard/action.ts';
import { UserError } from '../../output/errors.ts';
import type { CheckPreferences, Ignore } from './assess.ts';
import { costOf, metered } from './cost.ts';
import { GLOB, globPattern, hasWildcard } from './glob.ts';
import { jsonLines } from './json.ts';
import { type Outcome, outcomeOf } from './outcome.ts';
import { scan } from './scan.ts';
import type { Connect, Selection } from './select.ts';
import { soak } from './soak.ts';
import { renderCheck } from './text.ts';
import { type Looks, wait } from './wait.ts';

export interface CheckOptions extends CommonOptions {
  regions?: string[];
  profiles?: string[];
  all?: boolean;
  prefix?: string[];
  tag?: Selection['tags'];
  failOn: Severity;
  ignore?: string[];
  maxAge?: number;
  processingTime?: number;
  wait?: number;
  soak?: number;
  interval: number;
}

function selectionOf(typed: string[], { regions, profiles, all, prefix, tag: tags = [] }: CheckOptions): Selection {
  // A list with commas, or read from a file inside quotes, arrives as one argument.
  const words = new Set(typed.flatMap((text) => (text.trim() === ',' ? [] : (text.match(/[^\s,"']+/g) ?? text))));
  const patterns = [...words].filter(hasWildcard);
  const references = [...words].filter((word) => !hasWildcard(word)).map(parseReference);
  const listed = [...patterns, ...(prefix?.map((start) => `${start}*`) ?? (all ? ['*'] : []))];
  const globs = listed.length === 0 && tags.length > 0 ? ['*'] : [...new Set(listed)];
  if (references.length === 0 && globs.length === 0) {
    throw new UserError('Say which queues to check.', 'Name them, or pass --all, --prefix PREFIX or --tag KEY=VALUE.');
  }
  const each = (values?: string[]) => (values ? [...new Set(values)] : [undefined]);
  const places = each(profiles).flatMap((profile) => each(regions).map((region) => ({ region, profile })));
  return { places, references, globs, tags };
}

function ignoreOf(typed: string): Ignore {
  const [rule = '', ...rest] = typed.split(':');
  const glob = rest.join(':');
  if (rest.length > 0 && !GLOB.test(glob)) {
    throw new UserError(
      `"${glob}" is not a queue's name, or a pattern with * and ?.`,
      "Write --ignore 'RULE:orders-*'.",
    );
  }
  return { rule: ruleIdOf(rule), queues: glob ? globPattern(glob) : undefined };
}

/** Signs in to each place once, however many looks are taken. */
function connections(options: CheckOptions, wrap: (aws: Aws) => Aws): Connect {
  const open = new Map<string, Aws>();
  return async (place) => {
    const key = JSON.stringify(place);
    const aws = open.get(key) ?? wrap(await connect({ ...options, ...place }));
    open.set(key, aws);
    return aws;
  };
}

async function printLines(lines: Iterable<string>): Promise<void> {
  for (const line of lines) {
    if (!process.stdout.writable) return;
    // A closed pipe is no error.
    if (!process.stdout.write(`${line}\n`)) await once(process.stdout, 'drain').catch(() => {});
  }
}

export async function run(typed: string[], options: CheckOptions): Promise<number> {
  const { failOn, maxAge, processingTime, interval } = options;
  const selection = selectionOf(typed, options);
  const preferences: CheckPreferences = {
    ignores: options.ignore?.map(ignoreOf) ?? [],
    maxAgeSeconds: maxAge,
    processingSeconds: processingTime,
  };
  const usage = { metrics: 0, sqsCalls: 0 };
  const fixed = { selection, connect: connections(options, (aws) => metered(aws, usage)), audit: failOn === 'advice' };
  const now = () => Date.now() / 1000;

  function check(progress: Context['progress']): Promise<Outcome> {
    // From the second look on, the news of the wait or the soak stays on show.
    let looked = false;
    const looks: Looks = {
      now,
      async look({ recentMinutes, keep } = {}) {
        const onProgress = (done: number, total: number) => looked || progress('Checking', done, total);
        const seen = await scan({
          ...fixed,
          preferences: { ...preferences, recentMinutes },
          progress: onProgress,
          keep,
        });
        looked = true;
        return outcomeOf(seen, failOn, now());
      },
      pause(news, leftSeconds) {
        progress(news);
        return sleep(Math.max(0, Math.min(interval, leftSeconds)) * 1000);
      },
    };
    if (options.soak !== undefined) return soak(options.soak, preferences, looks);
    return options.wait === undefined ? looks.look() : wait(options.wait, looks);
  }

  const outcome = await withProgress('Finding the queues', options, check);
  const cost = costOf(usage, options.wait === undefined && options.soak === undefined);
  const invocation = invocationOf(options);
  if (options.json) await printLines(jsonLines(outcome, cost, invocation));
  else
    print(
      renderCheck(outcome, cost, { screen: screenOf(options), invocation, preferences, piped: !process.stdout.isTTY }),
    );
  return EXIT_BY_STATUS[outcome.status];
}
