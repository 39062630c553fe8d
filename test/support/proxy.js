import { createServer, request } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { connect } from 'node:net';
import { pipeline } from 'node:stream';
import { generate } from 'selfsigned';
import { listen } from './emulators.js';

const HOST = '127.0.0.1';

function relay(incoming, response, url) {
  const { port, pathname, search } = new URL(url);
  const onward = request({
    host: HOST,
    port,
    path: pathname + search,
    method: incoming.method,
    headers: incoming.headers,
  });
  onward.on('response', (reply) => reply.pipe(response.writeHead(reply.statusCode, reply.headers)));
  pipeline(incoming, onward, () => {});
}

/** A self-signed certificate for loopback. */
export async function loopbackCertificate() {
  const extensions = [{ name: 'subjectAltName', altNames: [{ type: 7, ip: HOST }] }];
  const pems = await generate([{ name: 'commonName', value: HOST }], {
    keyType: 'ec',
    algorithm: 'sha256',
    extensions,
  });
  return { key: pems.private, cert: pems.cert };
}

/** HTTPS in front of a loopback server. */
export async function startTls(certificate, target) {
  const server = createTlsServer(certificate, (incoming, response) => relay(incoming, response, target + incoming.url));
  const { port, close } = await listen(server);
  return { endpoint: `https://${HOST}:${port}`, close };
}

/** A forward proxy that reaches loopback only. `mode` is `open`, `refusing` or `silent`. */
export async function startProxy(mode = 'open') {
  const seen = [];
  const tunnels = [];
  const note = ({ url, headers }) => seen.push({ url, authorization: headers['proxy-authorization'] });
  const server = createServer((incoming, response) => {
    note(incoming);
    relay(incoming, response, incoming.url);
  });
  server.on('connect', (incoming, socket) => {
    note(incoming);
    tunnels.push(socket.on('error', () => {}));
    if (mode === 'refusing') socket.end('HTTP/1.1 407 Proxy Authentication Required\r\ncontent-length: 0\r\n\r\n');
    if (mode !== 'open') return;
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    pipeline(socket, connect(Number(incoming.url.split(':')[1]), HOST), socket, () => {});
  });
  const { port, close } = await listen(server);
  return {
    address: `${HOST}:${port}`,
    seen,
    close() {
      for (const socket of tunnels) socket.destroy();
      close();
    },
  };
}
