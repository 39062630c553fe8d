import { once } from 'node:events';
import { createServer } from 'node:http';
import { sqsStub } from './sqs/stub.js';

/** Listens on a free loopback port. */
export async function listen(server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    port: server.address().port,
    close() {
      server.closeAllConnections();
      server.close();
    },
  };
}

/**
 * Third-party SQS emulators, neither faithful alone. fauxqs is fast and has FIFO locks, but no move tasks, paging or
 * ListDeadLetterSourceQueues. local-aws-sqs has those, but counts messages in flight as waiting too.
 * `stub` is our own, for what neither has: see README.md.
 */
export const EMULATORS = {
  async fauxqs({ region }) {
    const { buildApp } = await import('fauxqs');
    const app = buildApp({ logger: false, defaultRegion: region });
    await app.listen({ host: '127.0.0.1', port: 0 });
    return { port: app.server.address().port, close: () => app.close() };
  },

  async 'local-aws-sqs'({ region, account, frontPort }) {
    const { createRequestHandler } = (await import('local-aws-sqs')).default;
    const options = { hostname: '127.0.0.1', port: frontPort, region, accountId: account };
    return listen(createServer({ keepAliveTimeout: 0 }, createRequestHandler(options).requestHandler));
  },

  async stub(options) {
    const { handle, controls, close } = sqsStub(options);
    const server = await listen(createServer({ keepAliveTimeout: 0 }, handle));
    return { port: server.port, stub: controls, close: () => [close(), server.close()] };
  },
};
