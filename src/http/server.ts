import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";

const MAX_CONNECTIONS = 20_000;
const IDLE_SWEEP_MS = 50;

export interface HttpServer {
  /** Stops accepting, and waits up to `graceMs` for the requests in flight. */
  close(graceMs: number): Promise<void>;
}

export async function listen(app: RequestListener, host: string, port: number): Promise<HttpServer> {
  // The keep-alive outlasts nginx's, so nginx never sends on a connection that is being closed.
  const timeouts = { keepAliveTimeout: 75_000, headersTimeout: 10_000, requestTimeout: 30_000 };
  const server = createServer({ ...timeouts, connectionsCheckingInterval: 5000 }, (req, res) => {
    if (!server.listening) res.setHeader("Connection", "close");
    app(req, res);
  });
  server.maxConnections = MAX_CONNECTIONS;
  try {
    await once(server.listen({ host, port, backlog: 4096 }), "listening");
  } catch (error) {
    throw new Error(`Cannot listen on HOST ${host}, PORT ${port}: ${(error as Error).message}`);
  }

  return {
    async close(graceMs) {
      const sweep = setInterval(() => server.closeIdleConnections(), IDLE_SWEEP_MS);
      const deadline = setTimeout(() => server.closeAllConnections(), graceMs);
      await new Promise((resolve) => server.close(resolve));
      clearInterval(sweep);
      clearTimeout(deadline);
    },
  };
}
