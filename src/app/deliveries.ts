import type { IncomingMessage, RequestListener } from "node:http";
import type { Probot } from "probot";
import { statusOf } from "../github/transport.ts";
import type { Metrics } from "./metrics.ts";

/** GitHub sends no payload of over 25 MB. */
const LARGEST_PAYLOAD = 25 * 2 ** 20;

type Delivery = Parameters<Probot["webhooks"]["verifyAndReceive"]>[0];

const HEADERS = ["x-github-event", "x-hub-signature-256", "x-github-delivery"];

/**
 * Hands deliveries to Probot, which checks their signatures. Its own endpoint would hold a body of any size in
 * memory before that, and costs about as much time as parsing a comment does.
 */
export function deliveries(probot: Probot, metrics: Metrics): RequestListener {
  const receive = async (request: IncomingMessage): Promise<[status: number, text: string]> => {
    const { method, url = "", headers } = request;
    const payload = await bodyOf(request);
    if (payload === null) return [413, "The body is larger than any of GitHub's."];
    if (method !== "POST" || !/^\/*(?:\?|$)/.test(url.slice(probot.webhookPath.length)))
      return [404, `Deliveries are posted to ${probot.webhookPath}.`];
    if (!/^\s*application\/json\s*(?:;|$)/.test(headers["content-type"] ?? ""))
      return [415, "Set the webhook's content type to application/json."];
    const [name, signature, id] = HEADERS.map((header) => headers[header]);
    if (!name || !signature || !id) return [400, `A delivery needs the headers ${HEADERS.join(", ")}.`];
    try {
      await probot.webhooks.verifyAndReceive({ id, name, signature, payload } as Delivery);
    } catch (error) {
      // Probot has logged a wrong signature, or a handler's failure.
      const cause: unknown = error instanceof AggregateError ? error.errors[0] : error;
      return [statusOf(cause) ?? 500, String(cause)];
    }
    metrics.webhooks.inc({ event: String(name) });
    return [200, "ok"];
  };
  return async (request, response) => {
    const [status, text] = await receive(request);
    const body = `${text}\n`;
    response
      .writeHead(status, { "content-type": "text/plain", "content-length": Buffer.byteLength(body) })
      .end(body);
  };
}

/** Null if it is too large, or was cut off. What is too much is read and dropped, so that the sender hears why. */
function bodyOf(request: IncomingMessage): Promise<string | null> {
  let chunks: Buffer[] = [];
  let size = 0;
  return new Promise((resolve) => {
    request.on("data", (chunk: Buffer) => {
      size += chunk.length;
      if (size > LARGEST_PAYLOAD) chunks = [];
      else chunks.push(chunk);
    });
    request.on("end", () => {
      // Most bodies come in one piece, which needs no copy.
      const whole = chunks.length === 1 ? chunks[0] : Buffer.concat(chunks);
      resolve(size > LARGEST_PAYLOAD ? null : String(whole));
    });
    request.on("error", () => resolve(null));
  });
}
