import http from "node:http";
import https from "node:https";
import { type Message, signedHeaders } from "./message.js";
import type { Receiver } from "./receivers.js";

const MAX_ANSWER_BYTES = 65_536;
/** Many servers close an idle connection after 5 s. */
const KEEP_IDLE_MS = 4000;

/** Its message is safe to log: it has nothing of the URL, and nothing that the receiver wrote. */
export class DeliveryError extends Error {}

/** Posts messages to one receiver, on a connection that it keeps open. It follows no redirect. */
export class Sender {
  private readonly protocol: typeof http | typeof https;
  private readonly agent: http.Agent;

  constructor(private readonly receiver: Receiver) {
    this.protocol = new URL(receiver.url).protocol === "https:" ? https : http;
    this.agent = new this.protocol.Agent({ keepAlive: true, timeout: KEEP_IDLE_MS });
  }

  /** Resolves when the receiver has answered 2xx in full. Otherwise it rejects with a `DeliveryError`. */
  async send(message: Message, signal: AbortSignal): Promise<void> {
    const { url, key, timeoutMs } = this.receiver;
    const headers = { "content-type": "application/json", "user-agent": "stocklock", ...signedHeaders(message, key) };
    const request = this.protocol.request(url, { method: "POST", headers, agent: this.agent, signal });
    let deadline: NodeJS.Timeout | undefined;
    try {
      await new Promise<void>((resolve, reject) => {
        deadline = setTimeout(() => reject(new DeliveryError(`No complete answer within ${timeoutMs} ms`)), timeoutMs);
        request.on("error", reject);
        request.on("response", (answer) => readAnswer(answer).then(resolve, reject));
        request.end(message.body);
      });
    } catch (error) {
      request.destroy();
      if (error instanceof DeliveryError) throw error;
      // Only the code: Node's messages name the host.
      throw new DeliveryError(`The connection failed (${(error as NodeJS.ErrnoException).code ?? "no code"})`);
    } finally {
      clearTimeout(deadline);
    }
  }

  close(): void {
    this.agent.destroy();
  }
}

async function readAnswer(answer: http.IncomingMessage): Promise<void> {
  const { statusCode: status = 0 } = answer;
  if (status < 200 || status > 299) {
    answer.destroy();
    const advice = status >= 300 && status < 400 ? ". Redirects are not followed" : "";
    throw new DeliveryError(`The receiver answered ${status}${advice}`);
  }
  let bytes = 0;
  for await (const chunk of answer as AsyncIterable<Buffer>) {
    bytes += chunk.length;
    if (bytes > MAX_ANSWER_BYTES) throw new DeliveryError(`The answer is longer than ${MAX_ANSWER_BYTES} bytes`);
  }
}
