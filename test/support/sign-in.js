import { createHash } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { listen } from './emulators.js';

export const MFA_CODE = '123456';
export const inAnHour = () => new Date(Date.now() + 3_600_000).toISOString();
export const anHourAgo = () => new Date(Date.now() - 3_600_000).toISOString();

/** Writes a file under the home's `.aws`, and gives its path. */
export function writeAwsFile(home, name, content) {
  const path = join(home, '.aws', name);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, typeof content === 'string' ? content : JSON.stringify(content));
  return path;
}

/** What `aws sso login` leaves behind, for a session's name or an older profile's start URL. */
export const cacheSsoToken = (home, key, token) =>
  writeAwsFile(home, `sso/cache/${createHash('sha1').update(key).digest('hex')}.json`, token);

/** What `aws login` leaves behind. */
export const cacheLoginToken = (home, session, token) =>
  writeAwsFile(home, `login/cache/${createHash('sha256').update(session).digest('hex')}.json`, token);

function stsReply({ Action, RoleArn, SerialNumber, TokenCode }) {
  const error = (message) => [
    403,
    `<ErrorResponse><Error><Code>AccessDenied</Code><Message>${message}</Message></Error></ErrorResponse>`,
  ];
  if (SerialNumber && TokenCode !== MFA_CODE) return error('MultiFactorAuthentication failed with invalid MFA code.');
  if (RoleArn.endsWith('/forbidden')) return error('User is not authorized to perform: sts:AssumeRole');
  const keys = `<AccessKeyId>ROLE-${RoleArn.split('/')[1]}</AccessKeyId><SecretAccessKey>role-secret</SecretAccessKey>`;
  const rest = `<SessionToken>role-token</SessionToken><Expiration>${inAnHour()}</Expiration>`;
  const result = `<${Action}Result><Credentials>${keys}${rest}</Credentials></${Action}Result>`;
  return [200, `<${Action}Response>${result}</${Action}Response>`];
}

function replyTo({ path, form, headers }) {
  const keys = (accessKeyId) => ({ accessKeyId, secretAccessKey: 'secret', sessionToken: 'token' });
  if (path === '/token') return [200, { accessToken: 'refreshed', expiresIn: 3600 }];
  if (path === '/v1/token')
    return [200, { accessToken: keys('LOGIN-refreshed'), expiresIn: 900, refreshToken: 'next' }];
  if (path === '/container') {
    return [200, { AccessKeyId: 'CONTAINER', SecretAccessKey: 'secret', Token: 'token', Expiration: inAnHour() }];
  }
  if (path !== '/federation/credentials') return stsReply(form);
  const token = headers['x-amz-sso_bearer_token'];
  if (token === 'revoked') return [401, { __type: 'UnauthorizedException', message: 'Session token not found' }];
  return [200, { roleCredentials: { ...keys(`SSO-${token}`), expiration: Date.parse(inAnHour()) } }];
}

/** STS, SSO, its OIDC service, console sign-in and a container's credentials. Each key that it gives names its source. */
export async function startSignIn() {
  const server = createServer(async (request, response) => {
    const form = Object.fromEntries(new URLSearchParams(await text(request)));
    const call = { path: request.url.split('?')[0], form, headers: request.headers };
    stub.calls.push(call);
    if (stub.silent) return;
    const [status, body] = replyTo(call);
    response.writeHead(status).end(typeof body === 'string' ? body : JSON.stringify(body));
  });
  const { port, close } = await listen(server);
  const endpointsAt = (url) =>
    Object.fromEntries(['STS', 'SSO', 'SSO_OIDC', 'SIGNIN'].map((name) => [`AWS_ENDPOINT_URL_${name}`, url]));
  const endpoint = `http://127.0.0.1:${port}`;
  const stub = { endpoint, env: endpointsAt(endpoint), endpointsAt, calls: [], silent: false, close };
  return stub;
}
