// Which service a request is for, and how that service writes its replies.
import { routePipes } from './consumers.js';
import { AwsError } from './errors.js';
import { routeLambda } from './lambda.js';

/** The start of `x-amz-target`, and the service's IAM prefix. */
const TARGETS = {
  AmazonSQS: 'sqs',
  GraniteServiceVersion20100801: 'cloudwatch',
  Logs_20140328: 'logs',
  CloudTrail_20131101: 'cloudtrail',
  AWSEvents: 'events',
  TrentService: 'kms',
  AmazonEC2ContainerServiceV20141113: 'ecs',
  AnyScaleFrontendService: 'application-autoscaling',
  ResourceGroupsTaggingAPI_20170126: 'tag',
};

export function route(request, body) {
  const url = new URL(request.url, 'http://drill');
  const [target, operation] = request.headers['x-amz-target']?.split('.').slice(-2) ?? [];
  if (TARGETS[target]) return { service: TARGETS[target], operation, input: JSON.parse(body) };
  if (/^\/\d{4}-\d\d-\d\d\//.test(url.pathname)) return { service: 'lambda', ...routeLambda(request.method, url) };
  if (url.pathname.startsWith('/v1/pipes')) return { service: 'pipes', ...routePipes(request.method, url) };
  const form = Object.fromEntries(new URLSearchParams(body));
  if (form.Version === '2010-03-31') return { service: 'sns', operation: form.Action, input: form };
  throw new AwsError(400, 'UnknownOperationException', 'The drills do not serve this service or protocol.');
}

export function denial({ service, operation }) {
  const message = `User is not authorized to perform: ${service}:${operation}`;
  if (operation === 'GetQueueUrl')
    return new AwsError(
      400,
      'QueueDoesNotExist',
      'The specified queue does not exist or you do not have access to it.',
      'AWS.SimpleQueueService.NonExistentQueue',
    );
  if (service === 'sns') return new AwsError(403, 'AuthorizationError', message);
  if (service === 'sqs' || service === 'cloudwatch')
    return new AwsError(403, 'AccessDeniedException', message, 'AccessDenied');
  return new AwsError(service === 'lambda' || service === 'pipes' ? 403 : 400, 'AccessDeniedException', message);
}

export function throttling({ service }) {
  if (service === 'lambda') return new AwsError(429, 'TooManyRequestsException', 'Rate exceeded');
  if (service === 'sqs') return new AwsError(400, 'RequestThrottled', 'Request is throttled.', 'RequestThrottled');
  return service === 'cloudwatch'
    ? new AwsError(400, 'Throttling', 'Rate exceeded', 'Throttling')
    : new AwsError(400, 'ThrottlingException', 'Rate exceeded');
}

const xml = (value) =>
  typeof value === 'object'
    ? Object.entries(value)
        .flatMap(([name, items]) =>
          [items]
            .flat()
            .filter((item) => item !== undefined)
            .map((item) => `<${name}>${xml(item)}</${name}>`),
        )
        .join('')
    : String(value).replaceAll('&', '&amp;').replaceAll('<', '&lt;');

const jsonType = (request) => (request.headers['x-amz-target'] ? request.headers['content-type'] : 'application/json');

export function success(request, { service, operation }, result) {
  if (service === 'sns')
    return {
      status: 200,
      headers: { 'content-type': 'text/xml' },
      body: xml({ [`${operation}Response`]: { [`${operation}Result`]: result } }),
    };
  return { status: 200, headers: { 'content-type': jsonType(request) }, body: JSON.stringify(result) };
}

export function failure(request, call, { status = 500, type = 'InternalFailure', message, legacyCode }) {
  if (call?.service === 'sns')
    return {
      status,
      headers: { 'content-type': 'text/xml' },
      body: xml({ ErrorResponse: { Error: { Type: 'Sender', Code: type, Message: message } } }),
    };
  const headers = {
    'content-type': jsonType(request),
    'x-amzn-errortype': type,
    ...(legacyCode && { 'x-amzn-query-error': `${legacyCode};Sender` }),
  };
  return { status, headers, body: JSON.stringify({ __type: type, message }) };
}
