/** What an interceptor returns or throws in place of a call's output. */
export class Fault {
  /** @param {(response: import('node:http').ServerResponse) => void} send */
  constructor(send, code) {
    this.send = send;
    this.code = code;
  }
}

/** An error in AWS's own form, such as `awsError('PurgeQueueInProgress', 403)`. */
export const awsError = (code, status = 400, message = `${code} from the stub`, headers = {}) =>
  new Fault((response) => {
    response.writeHead(status, { 'content-type': 'application/x-amz-json-1.0', 'x-amzn-errortype': code, ...headers });
    response.end(JSON.stringify({ __type: code, message }));
  }, code);

/** Any reply at all, such as a captive portal's page. */
export const rawReply = (status, body, headers = {}) =>
  new Fault((response) => response.writeHead(status, headers).end(body));

const halfOfAReply = (then) =>
  new Fault((response) => {
    response.writeHead(200, { 'content-type': 'application/x-amz-json-1.0', 'content-length': 1000 });
    response.write('{"Attributes":{', () => then(response));
  });

export const DENIED = awsError('AccessDeniedException', 403);
export const THROTTLED = awsError('ThrottlingException', 400);
export const EXPIRED = awsError('ExpiredToken', 403, 'The security token included in the request is expired');
export const SERVER_ERROR = awsError('InternalFailure', 500);
export const RESET = new Fault((response) => response.destroy());
export const STALL = new Fault(() => {});
export const RESET_MID_REPLY = halfOfAReply((response) => setTimeout(() => response.destroy(), 10));
export const STALL_MID_REPLY = halfOfAReply(() => {});
