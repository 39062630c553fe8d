// Dead letters as AWS and job frameworks write them.
import { randomUUID } from 'node:crypto';
import { deflateSync, gzipSync } from 'node:zlib';

const message = (body, rest) => ({ id: 'id', body: text(body), attributes: {}, system: {}, ...rest });
const text = (value) => (typeof value === 'string' ? value : JSON.stringify(value));
export const base64 = (value) => Buffer.from(text(value)).toString('base64');
export const gzip = (value) => gzipSync(text(value)).toString('base64');
export const sns = (value) => ({ Type: 'Notification', TopicArn: 'arn:aws:sns:eu-west-1:1:t', Message: text(value) });

const withAttributes = (body, all) =>
  message(body, {
    attributes: Object.fromEntries(Object.entries(all).map(([name, value]) => [name, { type: 'String', value }])),
  });

const event = (detail) => ({
  version: '0',
  id: randomUUID(),
  'detail-type': 'Order Placed',
  source: 'shop',
  resources: [],
  detail,
});

export function celery(kwargs, encode = base64) {
  const id = randomUUID();
  return base64({
    body: encode([[], kwargs, { callbacks: null, errbacks: null, chain: null, chord: null }]),
    'content-encoding': 'utf-8',
    'content-type': 'application/json',
    headers: {
      lang: 'py',
      task: 'shop.tasks.price',
      id,
      eta: null,
      group: null,
      retries: 0,
      timelimit: [null, null],
      kwargsrepr: text(kwargs),
    },
    properties: { correlation_id: id, delivery_info: { exchange: '', routing_key: 'celery' }, body_encoding: 'base64' },
  });
}

export const failureRecord = (requestPayload, errorMessage) => ({
  version: '1.0',
  requestContext: {
    requestId: randomUUID(),
    functionArn: 'arn:aws:lambda:eu-west-1:1:function:f',
    condition: 'RetriesExhausted',
  },
  requestPayload,
  responseContext: { statusCode: 200, executedVersion: '$LATEST', functionError: 'Unhandled' },
  responsePayload: { errorType: 'TypeError', errorMessage, trace: [] },
});

const serviceBusHeaders = (why) => ({
  'NServiceBus.MessageId': randomUUID(),
  'NServiceBus.EnclosedMessageTypes': 'Shop.PlaceOrder, Shop, Version=1.0.0.0, Culture=neutral, PublicKeyToken=null',
  'NServiceBus.ExceptionInfo.ExceptionType': 'System.TimeoutException',
  'NServiceBus.ExceptionInfo.Message': why,
});

/** `make(content, why)` wraps an application's object. `says` is how peek begins when each has `sku: null`. */
export const SHAPES = {
  'plain JSON': { make: (content) => message(content), says: /^\d+ of \d+ ha\w+ `sku: null`$/ },
  'SNS around base64 around gzip': {
    make: (content) => message(sns(base64(gzip(content)))),
    says: /`sku: null`, (all )?from SNS$/,
  },
  'JSON in a string': { make: (content) => message({ data: text(text(content)) }), says: /`data\.sku: null`$/ },
  Celery: {
    make: (content) => message(celery(content)),
    says: /the Celery task shop\.tasks\.price and ha\w+ `payload\.body\[1\]\.sku: null`$/,
  },
  'compressed Celery': {
    make: (content) => message(celery(content, (body) => deflateSync(text(body)).toString('base64'))),
    says: /the Celery task shop\.tasks\.price and .*sku: null`$/,
  },
  Laravel: {
    make: (content) =>
      message({
        uuid: randomUUID(),
        displayName: 'App\\Jobs\\PriceOrder',
        job: 'Illuminate\\Queue\\CallQueuedHandler@call',
        maxTries: null,
        timeout: null,
        data: {
          commandName: 'App\\Jobs\\PriceOrder',
          command: `O:19:"App\\Jobs\\PriceOrder":1:{s:5:"order";${text(content)}}`,
        },
      }),
    says: /the Laravel job App\\Jobs\\PriceOrder$/,
  },
  ActiveJob: {
    make: (content) =>
      withAttributes(
        {
          job_class: 'Shop::PriceJob',
          job_id: randomUUID(),
          provider_job_id: null,
          priority: null,
          arguments: [content],
          exception_executions: {},
        },
        { shoryuken_class: 'ActiveJob::QueueAdapters::ShoryukenAdapter::JobWrapper' },
      ),
    says: /the ActiveJob job Shop::PriceJob and ha\w+ `arguments\[\]\.sku: null`$/,
  },
  MassTransit: {
    make: (content, why = 'No price was found.') =>
      withAttributes(
        {
          messageId: randomUUID(),
          requestId: null,
          messageType: ['urn:message:Shop:PlaceOrder'],
          message: content,
          headers: {},
        },
        { 'MT-Reason': 'fault', 'MT-Fault-ExceptionType': 'System.InvalidOperationException', 'MT-Fault-Message': why },
      ),
    says: /^\d+ of \d+ failed with System\.InvalidOperationException: No price was found\. .* Shop:PlaceOrder and .*`message\.sku: null`$/,
  },
  NServiceBus: {
    make: (content, why = 'The database is slow') =>
      message({ Headers: serviceBusHeaders(why), Body: base64(content), S3BodyKey: null }),
    says: /^\d+ of \d+ failed with System\.TimeoutException: The database is slow\. .* Shop\.PlaceOrder and .*`Body\.sku: null`$/,
  },
  'NServiceBus with no envelope': {
    make: (content, why = 'The database is slow') =>
      withAttributes(content, { 'NServiceBus.AmazonSQS.Headers': text(serviceBusHeaders(why)) }),
    says: /^\d+ of \d+ failed with System\.TimeoutException: The database is slow/,
  },
  EventBridge: {
    make: (content, why = 'Access to the resource is denied.') =>
      withAttributes(event(content), {
        RULE_ARN: 'arn:aws:events:eu-west-1:1:rule/r',
        ERROR_CODE: 'NO_PERMISSIONS',
        ERROR_MESSAGE: why,
      }),
    says: /^\d+ of \d+ failed with NO_PERMISSIONS: Access to the resource is denied\. .*Order Placed/,
  },
  Scheduler: {
    make: (content, why = 'The specified queue does not exist.') =>
      withAttributes(
        { MessageBody: text(content) },
        { ERROR_CODE: 'AWS.SimpleQueueService.NonExistentQueue', ERROR_MESSAGE: why, IS_PAYLOAD_TRUNCATED: 'false' },
      ),
    says: /^\d+ of \d+ failed with AWS\.SimpleQueueService\.NonExistentQueue: The specified queue/,
  },
  "a function's DLQ": {
    make: (
      content,
      why = `2026-12-30T10:00:0${Math.floor(Math.random() * 10)}.000Z ${randomUUID()} Task timed out after 3.00 seconds`,
    ) => withAttributes(content, { RequestID: randomUUID(), ErrorCode: '200', ErrorMessage: why }),
    says: /^\d+ of \d+ failed with Task timed out after 3\.00 seconds/,
  },
  'a Lambda failure record': {
    make: (content, why = "Cannot read properties of null (reading 'trim')") =>
      message(failureRecord(event(text(content)), why)),
    says: /^\d+ of \d+ failed with TypeError: Cannot read properties of null \(reading 'trim'\)\. .*`requestPayload\.detail\.sku: null`/,
  },
  "an extended client's pointer": {
    make: () =>
      message([
        'software.amazon.payloadoffloading.PayloadS3Pointer',
        { s3BucketName: 'big-orders-123456789012', s3Key: randomUUID() },
      ]),
    says: /points? to a payload in the S3 bucket big-orders-123456789012$/,
  },
};

/** Half a gigabyte of zeros, as members of one gzip stream. */
export const gzipBomb = () => Buffer.concat(Array(500).fill(gzipSync(Buffer.alloc(1024 * 1024)))).toString('base64');

/** Gzip a thousand times over, since base64 alone would outgrow a message after forty. */
export const nestedEncodings = () =>
  Array.from({ length: 1000 })
    .reduce((inner) => gzipSync(inner), '{"sku":null}')
    .toString('base64');

/** As an entry of SendMessageBatch. */
export const entryOf = ({ body, attributes }) => ({
  MessageBody: body,
  MessageAttributes: Object.fromEntries(
    Object.entries(attributes).map(([name, { type, value }]) => [name, { DataType: type, StringValue: value }]),
  ),
});
