import type { IncomingMessage, RequestListener } from "node:http";
import type { Probot } from "probot";
import type { Metrics } from "./metrics.ts";

/** GitHub sends no payload of over 25 MB. */
const LARGEST_PAYLOAD = 25 * 2 ** 20;

/** Probot's endpoint, which by itself holds a body of any size in memory before it checks the signature. */
export async function deliveries(probot: Probot, metrics: Metrics): Promise<RequestListener> {
  const receive = await probot.getNodeMiddleware();
  return async (request, response) => {
    const body = await bodyOf(request);
    if (body === null) response.writeHead(413).end();
    else if (!(await receive(Object.assign(request, { body }), response))) response.writeHead(404).end();
    else if (response.statusCode === 200)
      metrics.webhooks.inc({ event: String(request.headers["x-github-event"]) });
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
    request.on("end", () => resolve(size > LARGEST_PAYLOAD ? null : Buffer.concat(chunks).toString()));
    request.on("error", () => resolve(null));
  });
}
