import { randomUUID } from 'node:crypto';
import { awsError } from './faults.js';
import { pageOf } from './paging.js';

/** In every function's environment and code link. No output may hold it. */
export const FUNCTION_SECRET = 'function-secret-5f1c';

const WEEK_MS = 7 * 86_400_000;
const NOT_FOUND = awsError('ResourceNotFoundException', 404);

/** The operation and input of a request to Lambda's REST API. */
export function lambdaCall(method, url, body) {
  const [, , collection, id] = url.pathname.split('/').map(decodeURIComponent);
  const query = Object.fromEntries(url.searchParams);
  if (collection === 'functions') return ['GetFunction', { FunctionName: id, ...query }];
  if (!id) return ['ListEventSourceMappings', query];
  return [method === 'PUT' ? 'UpdateEventSourceMapping' : 'GetEventSourceMapping', { UUID: id, ...body }];
}

/** Lambda in memory. */
export function lambdaStub(region, account) {
  const arnOf = (name) => (name.startsWith('arn:') ? name : `arn:aws:lambda:${region}:${account}:function:${name}`);
  const bareName = (name) => arnOf(name).split(':')[6];
  const settling = new Map();

  function mappingOf(UUID) {
    const mapping = stub.mappings.find((candidate) => candidate.UUID === UUID);
    if (!mapping) throw NOT_FOUND;
    if (settling.get(UUID) <= Date.now()) {
      mapping.State = mapping.State === 'Disabling' ? 'Disabled' : 'Enabled';
      settling.delete(UUID);
    }
    return mapping;
  }

  const stub = {
    /** Event source mappings as AWS gives them. */
    mappings: [],
    /** Replies to GetFunction, by the function's bare name. */
    functions: {},
    /** How long a mapping stays `Enabling` or `Disabling`. */
    settleMs: 0,

    /** Adds a function, unless it exists, and a mapping from `queue` to it. `name` may end in `:alias`. */
    addConsumer(queue, { name = 'handler', timeout = 5, reserved, ...fields } = {}) {
      stub.functions[bareName(name)] ??= {
        Configuration: {
          FunctionName: bareName(name),
          Timeout: timeout,
          State: 'Active',
          Role: `arn:aws:iam::${account}:role/${bareName(name)}`,
          LastModified: new Date(Date.now() - WEEK_MS).toISOString().replace('Z', '+0000'),
          Environment: { Variables: { PASSWORD: FUNCTION_SECRET } },
        },
        Code: { Location: `https://code.invalid/?signature=${FUNCTION_SECRET}` },
        Concurrency: reserved === undefined ? undefined : { ReservedConcurrentExecutions: reserved },
      };
      const mapping = {
        UUID: randomUUID(),
        EventSourceArn: queue.arn,
        FunctionArn: arnOf(name),
        State: 'Enabled',
        BatchSize: 1,
        LastModified: (Date.now() - WEEK_MS) / 1000,
        ...fields,
      };
      stub.mappings.push(mapping);
      return mapping;
    },

    operations: {
      ListEventSourceMappings({ EventSourceArn, FunctionName, MaxItems = 100, Marker }) {
        const matching = stub.mappings
          .filter((mapping) => !EventSourceArn || mapping.EventSourceArn === EventSourceArn)
          .filter((mapping) => !FunctionName || mapping.FunctionArn === arnOf(FunctionName));
        const [page, NextMarker] = pageOf(matching, Marker, Number(MaxItems));
        return { EventSourceMappings: page.map(({ UUID }) => mappingOf(UUID)), NextMarker };
      },

      GetEventSourceMapping: ({ UUID }) => mappingOf(UUID),

      UpdateEventSourceMapping({ UUID, Enabled, ...fields }) {
        const mapping = mappingOf(UUID);
        if (settling.has(UUID)) throw awsError('ResourceInUseException');
        Object.assign(mapping, fields, { LastModified: Date.now() / 1000 });
        if (Enabled !== undefined) {
          mapping.State = Enabled ? 'Enabling' : 'Disabling';
          settling.set(UUID, Date.now() + stub.settleMs);
        }
        return mapping;
      },

      GetFunction: ({ FunctionName }) => stub.functions[bareName(FunctionName)] ?? NOT_FOUND,
    },
  };
  return stub;
}
