import { Fault, rawReply } from './faults.js';
import { lambdaCall } from './lambda.js';

/** The services that speak JSON, by the start of `x-amz-target`. */
const SERVICE_BY_TARGET = {
  AmazonSQS: 'sqs',
  GraniteServiceVersion20100801: 'cloudwatch',
  ResourceGroupsTaggingAPI_20170126: 'tagging',
  Logs_20140328: 'logs',
  CloudTrail_20131101: 'cloudtrail',
  AWSEvents: 'events',
  TrentService: 'kms',
  AmazonEC2ContainerServiceV20141113: 'ecs',
  AnyScaleFrontendService: 'scaling',
};

/** The service, operation and input of a request. */
export function route({ method, url: path, headers }, body) {
  const url = new URL(path, 'http://stub');
  if (headers['content-type']?.includes('form-urlencoded')) {
    const { Action, ...input } = Object.fromEntries(new URLSearchParams(body));
    return { service: 'sns', operation: Action, input };
  }
  const json = body ? JSON.parse(body) : {};
  const [prefix, target] = headers['x-amz-target']?.split('.').slice(-2) ?? [];
  if (target) return { service: SERVICE_BY_TARGET[prefix], operation: target, input: json };
  if (url.pathname.startsWith('/v1/pipes')) {
    const Name = url.pathname.split('/')[3];
    const input = Name ? { Name } : Object.fromEntries(url.searchParams);
    return { service: 'pipes', operation: Name ? 'DescribePipe' : 'ListPipes', input };
  }
  const [operation, input] = lambdaCall(method, url, json);
  return { service: 'lambda', operation, input };
}

function xml(value) {
  if (Array.isArray(value)) return value.map((member) => xml({ member })).join('');
  if (typeof value !== 'object') return String(value).replaceAll('&', '&amp;').replaceAll('<', '&lt;');
  const entryOf = ([key, text]) => xml({ entry: { key, value: text } });
  return Object.entries(value)
    .filter(([, inner]) => inner !== undefined)
    .map(([name, inner]) => [name, name === 'Attributes' ? Object.entries(inner).map(entryOf).join('') : xml(inner)])
    .map(([name, text]) => `<${name}>${text}</${name}>`)
    .join('');
}

/** SNS answers in XML. An interceptor gives its output as the SDK would show it, or a fault as for any service. */
export function snsReply(operation, output) {
  const reply = (status, body) => rawReply(status, xml(body), { 'content-type': 'text/xml' });
  if (output instanceof Error || (output instanceof Fault && !output.code)) return output;
  if (!(output instanceof Fault)) return reply(200, { [`${operation}Response`]: { [`${operation}Result`]: output } });
  const Code = /AccessDenied/.test(output.code) ? 'AuthorizationError' : output.code;
  const status = { AuthorizationError: 403, NotFound: 404, InternalFailure: 500 }[Code] ?? 400;
  return reply(status, { ErrorResponse: { Error: { Type: 'Sender', Code, Message: `${Code} from the stub` } } });
}
