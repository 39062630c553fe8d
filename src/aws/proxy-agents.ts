import type { AgentOptions } from 'node:https';
import { HttpProxyAgent } from 'http-proxy-agent';
import { HttpsProxyAgent } from 'https-proxy-agent';

class TunnelAgent extends HttpsProxyAgent<string> {
  constructor(proxy: URL, options: AgentOptions) {
    super(proxy, options);
    // The CA above serves the connection to the proxy, and this one the tunnel. Without `secureEndpoint`, no tunnel
    // is ever reused.
    Object.assign(this.options, { ca: options.ca, secureEndpoint: true });
  }

  /** Node 22 drops a connected socket that has bytes waiting, and a proxy on this machine answers TLS that fast. */
  override async connect(...[request, options]: Parameters<HttpsProxyAgent<string>['connect']>) {
    const socket = await super.connect(request, options);
    request.once('socket', () => Object.assign(socket, { connecting: false }));
    return Object.assign(socket, { connecting: true });
  }
}

export const agentsThrough = (proxy: URL, options: AgentOptions) => ({
  httpAgent: new HttpProxyAgent(proxy, options),
  httpsAgent: new TunnelAgent(proxy, options),
});
