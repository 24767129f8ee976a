import { GraphqlResponseError } from "@octokit/graphql";
import type { Clock } from "./clock.ts";
import { Pacer, type Pacing, type WriteLimits } from "./pacer.ts";

export interface Connection {
  readonly baseUrl: string;
  /** Asked before every request, since tokens expire. */
  readonly token: () => Promise<string>;
  readonly clock: Clock;
  readonly limits: WriteLimits;
  readonly fetch?: typeof fetch;
  /** For pacing that is shared with other processes. */
  readonly pacing?: Pacing;
  /** For work that can be left for later: one short try, and no waiting out a throttle. */
  readonly noRetry?: boolean;
  readonly onCall?: (call: Call) => void;
}

export interface Call {
  readonly method: string;
  readonly url: string;
  readonly isRead: boolean;
  /** Null if no answer came. */
  readonly status: number | null;
  /** The milliseconds that GitHub asked us to wait. */
  readonly throttle: number | null;
}

const API_VERSION = "2022-11-28";
const TIMEOUT = 30_000;
const SHORT_TIMEOUT = 10_000;
const MAX_ATTEMPTS = 4;
const DEFAULT_THROTTLE = 60_000;

/**
 * A `fetch` that signs, paces and retries. A throttled request was not carried out, so any may be
 * sent again. After an unclear failure only repeatable ones are: the caller of a POST reads back.
 */
export function createTransport(connection: Connection): typeof fetch {
  const { token, clock, limits, fetch: send, pacing = new Pacer(limits, clock), noRetry } = connection;
  const attempts = noRetry ? 1 : MAX_ATTEMPTS;
  return async (url, init = {}) => {
    const { isRead, isRepeatable, canWait } = classifyRequest(String(url), init);
    for (let attempt = 1; ; attempt++) {
      if (!noRetry) await pacing.calm();
      // A pause can begin while a write waits for its slot. Then it needs a new one, or all would go at once.
      while (!isRead) {
        await pacing.acquire(canWait);
        if (noRetry || !(await pacing.calm())) break;
      }
      const headers = new Headers(init.headers);
      headers.set("authorization", `Bearer ${await token()}`);
      headers.set("x-github-api-version", API_VERSION);
      const mayRepeat = isRepeatable && attempt < attempts;
      const call = { method: init.method ?? "GET", url: String(url), isRead };
      const response = await (send ?? fetch)(url, {
        ...init,
        headers,
        signal: AbortSignal.timeout(noRetry ? SHORT_TIMEOUT : TIMEOUT),
      }).catch((error: unknown) => {
        connection.onCall?.({ ...call, status: null, throttle: null });
        return mayRepeat ? null : Promise.reject(error);
      });
      const throttle = response && (await throttleOf(response, clock.now()));
      if (response) connection.onCall?.({ ...call, status: response.status, throttle });
      if (throttle) await pacing.hold(throttle);
      const retries = throttle ? attempt < attempts : mayRepeat && (response?.status ?? 500) >= 500;
      if (response && !retries) return throttle ? asThrottled(response) : response;
      if (!throttle) await clock.sleep(250 * 2 ** attempt);
    }
  };
}

function classifyRequest(
  url: string,
  { method = "GET", body }: RequestInit,
): { isRead: boolean; isRepeatable: boolean; canWait: boolean } {
  // Each of our mutations sets a value, so it may be sent twice.
  if (url.endsWith("/graphql"))
    return { isRead: !/^\{"query":"mutation/.test(String(body)), isRepeatable: true, canWait: false };
  return {
    isRead: method === "GET",
    isRepeatable: method !== "POST" || url.endsWith("/labels"),
    canWait: /\/(?:comments|comments\/\d+|reactions)$/.test(url),
  };
}

/** How long GitHub wants us to wait, or null. A full issue also answers 403, and GraphQL can answer 200. */
async function throttleOf(response: Response, now: number): Promise<number | null> {
  const retryAfter = response.headers.get("retry-after");
  const isSpent = response.headers.get("x-ratelimit-remaining") === "0";
  const isRefused = response.status === 403 || response.status === 429;
  if (!isRefused && !(response.ok && (isSpent || retryAfter))) return null;
  const body = await response.clone().text();
  const isThrottled = isRefused
    ? response.status === 429 || retryAfter !== null || isSpent || /rate limit/i.test(body)
    : /"(?:type|code)":\s?"(?:RATE_LIMIT|graphql_rate_limit)/.test(body);
  if (!isThrottled) return null;
  if (Number(retryAfter) > 0) return Number(retryAfter) * 1000;
  const reset = Number(response.headers.get("x-ratelimit-reset")) * 1000;
  return isSpent && reset > now ? reset - now : DEFAULT_THROTTLE;
}

/** So that callers never take a throttle that outlasted our retries for a refusal. */
function asThrottled(response: Response): Response {
  return new Response(response.body, { status: 429, headers: response.headers });
}

export function statusOf(error: unknown): number | null {
  return error instanceof Error && "status" in error && typeof error.status === "number"
    ? error.status
    : null;
}

/** GitHub understood and said no; sending it again would change nothing. */
export function isRefusal(error: unknown): boolean {
  if (error instanceof GraphqlResponseError)
    return error.errors?.every(({ type }) => type === "FORBIDDEN") ?? false;
  return [400, 403, 404, 410, 422].includes(statusOf(error) ?? 0);
}

export async function unlessStatus<Value>(
  statuses: readonly number[],
  request: Promise<Value>,
): Promise<Value | null> {
  try {
    return await request;
  } catch (error) {
    if (statuses.includes(statusOf(error) ?? 0)) return null;
    throw error;
  }
}
