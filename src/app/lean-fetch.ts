import { once } from "node:events";
import { request as http, type IncomingMessage } from "node:http";
import { request as https } from "node:https";
import { promisify } from "node:util";
import { gunzip } from "node:zlib";

const REDIRECTS = [301, 302, 303, 307, 308];
const WITHOUT_BODY = [204, 205, 304];

/**
 * As much of `fetch` as calls to GitHub need. Node's own takes twice the time, and leaves some 25 KB a call that
 * only a full collection frees, whose pauses would be the App's slowest answers.
 */
export const leanFetch: typeof fetch = async (url, init = {}) => {
  const { method, body = "", signal } = init;
  if (typeof url !== "string" || typeof body !== "string") return fetch(url, init);
  const headers = {
    ...Object.fromEntries(new Headers(init.headers)),
    "accept-encoding": "gzip",
    ...(body && { "content-length": Buffer.byteLength(body) }),
  };
  const request = (/^https:/i.test(url) ? https : http)(url, {
    method,
    headers,
    signal: signal ?? undefined,
  });
  // An error after the answer has begun also ends the reading of that.
  request.on("error", () => {}).end(body);
  const [reply] = (await once(request, "response")) as [IncomingMessage];
  const bytes = Buffer.concat(await reply.toArray());
  // An answer with no stated length ends with its connection, so one that was given up on would pass for whole.
  signal?.throwIfAborted();
  const { statusCode: status = 0, statusMessage: statusText } = reply;
  // As for a renamed repository. Nothing was carried out, and `fetch` knows where the token may follow.
  if (REDIRECTS.includes(status)) return fetch(url, init);
  const isPacked = bytes.length > 0 && reply.headers["content-encoding"] === "gzip";
  const content = isPacked ? await promisify(gunzip)(bytes) : bytes;
  const response = new Response(WITHOUT_BODY.includes(status) ? null : content, {
    status,
    statusText,
    headers: reply.headers as Record<string, string>,
  });
  // Octokit's paging reads it, and the constructor does not take it.
  return Object.defineProperty(response, "url", { value: url });
};
