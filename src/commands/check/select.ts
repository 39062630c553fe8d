import { parseArn } from '../../aws/address.ts';
import { bulkTags } from '../../aws/bulk-tags.ts';
import { type LocatedQueue, listQueueUrls, locateQueue, queueAt } from '../../aws/locate.ts';
import type { Reference } from '../../aws/reference.ts';
import type { Aws } from '../../aws/session.ts';
import { directLookups, type Lookups } from '../../evidence/reading/lookups.ts';
import { UserError } from '../../output/errors.ts';
import { list } from '../../output/words.ts';
import { globPattern, prefixOf } from './glob.ts';
import { impatient } from './impatient.ts';

/** A region as seen by a profile. Either is absent where the environment decides. */
export interface Place {
  region: string | undefined;
  profile: string | undefined;
}

export interface Selection {
  places: Place[];
  references: Reference[];
  /** Every queue whose name matches one of these is listed. */
  globs: string[];
  /** A listed queue must have them all. With no value, the key is enough. */
  tags: { key: string; value: string | undefined }[];
}

/** Something that was asked for and could not be seen: a queue, if it has a name, or else a place or a selection. */
export interface Problem extends Partial<Place> {
  name?: string | undefined;
  message: string;
  hint?: string | undefined;
}

export interface SelectedQueue extends LocatedQueue {
  named: boolean;
}

/** The queues to be read through one connection. */
export interface Site {
  aws: Aws;
  lookups: Lookups;
  queues: SelectedQueue[];
  /** They are all that the account has in the region. */
  whole?: boolean;
}

interface OpenSite extends Site {
  /** The caller's account, once a queue has shown which that is. */
  account?: string;
  listed: boolean;
  references: Reference[];
}

export type Connect = (place: Place) => Promise<Aws>;

const HINT = 'Names and tags are case-sensitive. Check them, --region and --profile.';

const whereIs = ({ region, profile }: Aws): Place => ({ region, profile });

function problemOf(error: unknown, place: Place, name?: string): Problem {
  if (!(error instanceof UserError)) throw error;
  return { ...place, name, message: error.message, hint: error.hint };
}

function siteOn(aws: Aws): OpenSite {
  const direct = directLookups(aws);
  const inBulk = bulkTags(aws);
  const tags: Lookups['tags'] = async (queue) => {
    const data = parseArn(queue.arn).account === site.account && (await inBulk(queue.arn));
    return data ? { data } : direct.tags(queue);
  };
  const site: OpenSite = { aws, lookups: { ...direct, tags }, queues: [], listed: false, references: [] };
  return site;
}

/** Connects in turn, since a sign-in may ask for a code. A region inside a URL or ARN adds a place of its own. */
async function openSites({ places, references, globs }: Selection, connect: Connect, problems: Problem[]) {
  const sites = new Map<string, OpenSite | undefined>();
  async function open(place: Place) {
    const key = JSON.stringify([place.region, place.profile]);
    if (!sites.has(key)) {
      const aws = await connect(place).then(impatient, (error) => void problems.push(problemOf(error, place)));
      sites.set(key, aws && siteOn(aws));
    }
    return sites.get(key);
  }
  for (const place of places) {
    const site = globs.length > 0 && (await open(place));
    if (site) site.listed = true;
    for (const reference of references) {
      const references = (await open({ ...place, region: reference.region ?? place.region }))?.references;
      if (!references?.includes(reference)) references?.push(reference);
    }
  }
  return [...sites.values()].filter((site) => site !== undefined);
}

/** A URL or ARN names one queue, so it is enough that one profile finds it. A bare name must be in every place. */
async function addNamed(sites: OpenSite[], problems: Problem[]): Promise<void> {
  const searches = await Promise.all(
    sites.flatMap((site) =>
      site.references.map(async (reference) => {
        const outcome = await locateQueue(site.aws, reference).then(
          (queue) => ({ queue, problem: undefined }),
          (error) => ({ queue: undefined, problem: problemOf(error, whereIs(site.aws), reference.name) }),
        );
        return { site, reference, ...outcome };
      }),
    ),
  );
  const found = new Set(searches.flatMap(({ queue, reference }) => (queue && reference.account ? [reference] : [])));
  for (const { site, reference, queue, problem } of searches) {
    if (queue?.own) site.account = parseArn(queue.arn).account;
    if (queue) site.queues.push({ ...queue, named: true });
    else if (!found.has(reference)) problems.push(problem);
  }
}

async function withTags({ aws, lookups }: Site, queues: LocatedQueue[], tags: Selection['tags'], problems: Problem[]) {
  if (tags.length === 0) return queues;
  const parts = await Promise.all(queues.map((queue) => lookups.tags(queue)));
  return queues.filter(({ name }, index) => {
    const part = parts[index] as (typeof parts)[number];
    if ('data' in part)
      return tags.every(({ key, value = part.data[key] }) => Object.hasOwn(part.data, key) && part.data[key] === value);
    problems.push({ ...whereIs(aws), name, message: `Its tags could not be read (${part.missing.reason}).` });
    return false;
  });
}

/** One region may well have no match. A pattern with none anywhere is a mistake, and must not pass. */
async function addListed(sites: OpenSite[], { globs, tags }: Selection, problems: Problem[]): Promise<void> {
  if (sites.length === 0) return;
  const unmatched = new Set(globs);
  async function listIn(site: OpenSite) {
    for (const glob of globs) {
      const pattern = globPattern(glob);
      const urls = await listQueueUrls(site.aws, prefixOf(glob) || undefined);
      const all = urls.map((url) => queueAt(url, site.aws.region)).filter(({ name }) => pattern.test(name));
      if (all[0]) site.account = parseArn(all[0].arn).account;
      const matches = await withTags(site, all, tags, problems);
      if (glob === '*') site.whole = matches.length === all.length;
      if (matches.length > 0) unmatched.delete(glob);
      for (const queue of matches) site.queues.push({ ...queue, named: false });
    }
  }
  const known = problems.length;
  await Promise.all(
    sites.map((site) => listIn(site).catch((error) => problems.push(problemOf(error, whereIs(site.aws))))),
  );
  if (problems.length > known) return;

  const regions = list([...new Set(sites.map(({ aws }) => aws.region))], 'or');
  for (const glob of unmatched) {
    const wanted = [
      ...(glob === '*' ? [] : [`a name like ${glob}`]),
      ...tags.map(({ key, value }) => `the tag ${key}${value === undefined ? '' : `=${value}`}`),
    ];
    problems.push(
      wanted.length > 0
        ? { message: `No queue in ${regions} has ${list(wanted)}.`, hint: HINT }
        : { message: `There is no queue in ${regions}.`, hint: 'Check --region and --profile.' },
    );
  }
}

/** Finds every queue that was asked for, once. What cannot be found becomes a problem, and stops nothing else. */
export async function select(selection: Selection, connect: Connect): Promise<{ sites: Site[]; problems: Problem[] }> {
  const problems: Problem[] = [];
  const sites = await openSites(selection, connect, problems);
  await addNamed(sites, problems);
  const listed = sites.filter((site) => site.listed);
  await addListed(listed, selection, problems);

  // Two profiles may reach one queue, and only that of its own account sees its metrics.
  const chosen = new Map<string, SelectedQueue>();
  for (const queue of sites.flatMap(({ queues }) => queues)) {
    if (!chosen.get(queue.arn)?.own) chosen.set(queue.arn, queue);
  }
  for (const site of sites) {
    const queues = site.queues.filter((queue) => chosen.get(queue.arn) === queue);
    Object.assign(site, { queues, whole: site.whole && queues.length === site.queues.length });
  }
  return { sites: sites.filter(({ queues }) => queues.length > 0), problems };
}
