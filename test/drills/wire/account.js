import { cloudTrailApi } from './cloudtrail.js';
import { cloudWatchApi } from './cloudwatch.js';
import { ecsApi, pipesApi, scalingApi } from './consumers.js';
import { AwsError } from './errors.js';
import { lambdaApi } from './lambda.js';
import { logsApi } from './logs.js';
import { denial } from './protocols.js';
import { sqsApi } from './sqs.js';
import { taggingApi } from './tagging.js';
import { eventsApi, kmsApi, snsApi } from './upstream.js';

const APIS = {
  sqs: sqsApi,
  cloudwatch: cloudWatchApi,
  lambda: lambdaApi,
  logs: logsApi,
  cloudtrail: cloudTrailApi,
  sns: snsApi,
  events: eventsApi,
  kms: kmsApi,
  ecs: ecsApi,
  'application-autoscaling': scalingApi,
  pipes: pipesApi,
  tag: taggingApi,
};

export const isRead = (operation) => /^(Get|List|Describe|Filter|Lookup)/.test(operation);

/** The read calls of every service, over a world whose present is `present()`, in epoch seconds. */
export function openAccount(world, present) {
  const meter = { calls: [], metricsRequested: 0, throttled: 0 };
  let origin = present() - world.now;
  const epoch = (time) => Math.floor(origin + time);
  const apis = Object.fromEntries(
    Object.entries(APIS).map(([service, api]) => [service, api(world, { meter, epoch })]),
  );

  function answer(call, spendQuota) {
    const { service, operation, input } = call;
    meter.calls.push(call);
    if (world.denied.has(service) || world.denied.has(operation) || !isRead(operation)) throw denial(call);
    if (!apis[service][operation])
      throw new AwsError(400, 'UnknownOperationException', `The drills do not serve ${operation}.`);
    spendQuota?.(call);
    origin = present() - world.now;
    return apis[service][operation](input);
  }

  return { meter, epoch, answer };
}
