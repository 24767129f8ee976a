import nock from "nock";
import { afterAll, afterEach, beforeEach, expect, test } from "vitest";
import { createClient, repositoryOf } from "../../src/github/client.ts";
import { FactSource } from "../../src/github/issues/fact-source.ts";
import { readIssue } from "../../src/github/issues/read-issue.ts";
import { postComment } from "../../src/github/issues/writes.ts";
import { GITHUB_WRITE_LIMITS, NO_WRITE_LIMITS, Pacer } from "../../src/github/pacer.ts";
import { dispatchWorkflow } from "../../src/github/runs/runs.ts";
import { isRefusal } from "../../src/github/transport.ts";

const API = "http://127.0.0.1:9";
const BOT = { login: "epm", bot: true };
const ISSUE = { number: 1, timeline: [] };
const COMMENTS = "/repos/o/r/issues/1/comments";
const AT = "2026-01-01T00:00:00Z";

let now = 0;
const clock = {
  now: () => now,
  sleep: async (milliseconds) => {
    now += milliseconds;
  },
  after: () => () => {},
};
const connect = (baseUrl = API) =>
  repositoryOf(createClient({ baseUrl, token: async () => "t", clock, limits: NO_WRITE_LIMITS }), "o/r");

function issueWith(...bodies) {
  const author = { __typename: "Bot", login: "epm" };
  const nodes = bodies.map((body) => ({
    __typename: "IssueComment",
    fullDatabaseId: "9007199254740993",
    createdAt: AT,
    body,
    lastEditedAt: null,
    author,
    editor: null,
  }));
  const timelineItems = { pageInfo: { hasNextPage: false, endCursor: null }, nodes };
  const issue = {
    number: 1,
    url: "",
    title: "",
    body: "",
    closed: false,
    createdAt: AT,
    updatedAt: AT,
    lastEditedAt: null,
    author: null,
    labels: { nodes: [] },
    timelineItems,
  };
  return { data: { repository: { defaultBranchRef: { name: "main" }, config: null, issue } } };
}

// Other files share this worker, and their requests are real.
afterAll(() => nock.restore());

beforeEach(() => {
  now = 0;
  nock.disableNetConnect();
});

afterEach(() => {
  const unused = nock.pendingMocks();
  nock.cleanAll();
  expect(unused).toEqual([]);
});

test("a POST that was applied and answered 502 is read back, not repeated", async () => {
  nock(API).post(COMMENTS).reply(502).post("/graphql").reply(200, issueWith("hello"));
  expect((await postComment(connect(), ISSUE, BOT, "hello")).id).toBe("9007199254740993");
});

test("a POST that was not applied is sent again after the read-back", async () => {
  nock(API)
    .post(COMMENTS)
    .replyWithError("reset")
    .post("/graphql")
    .reply(200, issueWith())
    .post(COMMENTS)
    .reply(201, { id: 5, created_at: AT });
  expect((await postComment(connect(), ISSUE, BOT, "hello")).id).toBe("5");
});

test("a dispatch is never repeated by the client", async () => {
  const scope = nock(API)
    .post(/dispatches/)
    .reply(502);
  await expect(dispatchWorkflow(connect(), "main", {})).rejects.toMatchObject({ status: 502 });
  expect(scope.isDone()).toBe(true);
});

test.each([
  [403, { "retry-after": "7" }, "", 7_000],
  [403, { "x-ratelimit-remaining": "0", "x-ratelimit-reset": "90" }, "", 90_000],
  [403, {}, "You have exceeded a secondary rate limit", 60_000],
  [429, {}, "", 60_000],
])("%i with %j is waited out", async (status, headers, message, wait) => {
  nock(API)
    .post(COMMENTS)
    .reply(status, { message }, headers)
    .post(COMMENTS)
    .reply(201, { id: 5, created_at: AT });
  await postComment(connect(), ISSUE, BOT, "hello");
  expect(now).toBe(wait);
});

test("a throttled GraphQL reply with status 200 is waited out", async () => {
  const headers = { "x-ratelimit-remaining": "0", "x-ratelimit-reset": "30" };
  nock(API)
    .post("/graphql")
    .reply(200, { errors: [{ type: "RATE_LIMITED" }] }, headers)
    .post("/graphql")
    .reply(200, issueWith());
  expect((await readIssue(connect(), 1)).issue.author.login).toBe("ghost");
  expect(now).toBe(30_000);
});

test("a full issue's 403 is a refusal, and a lasting throttle is not", async () => {
  nock(API).post(COMMENTS).reply(403, { message: "Commenting is disabled" });
  expect(await postComment(connect(), ISSUE, BOT, "hello").catch(isRefusal)).toBe(true);
  nock(API)
    .post(/dispatches/)
    .times(4)
    .reply(403, {}, { "retry-after": "1" });
  expect(await dispatchWorkflow(connect(), "main", {}).catch(isRefusal)).toBe(false);
});

test("a permission that cannot be read is an error, never a yes or a no", async () => {
  nock(API)
    .get(/permission/)
    .times(4)
    .reply(500);
  const facts = new FactSource(connect());
  await expect(facts.resolve(() => facts.isWriter("someone"))).rejects.toMatchObject({ status: 500 });
});

test("on GitHub Enterprise Server, GraphQL is beside the REST root, with the API version pinned", async () => {
  nock(API, { reqheaders: { "x-github-api-version": "2022-11-28" } })
    .post("/api/graphql")
    .reply(200, issueWith());
  expect(await readIssue(connect(`${API}/api/v3`), 1)).not.toBeNull();
});

test("writes are a second apart, and at most 500 in an hour", async () => {
  const pacer = new Pacer(GITHUB_WRITE_LIMITS, clock);
  const times = [];
  for (let write = 0; write < 502; write++) times.push(await pacer.acquire().then(clock.now));
  expect([times[0], times[1], times[499], times[500], times[501]]).toEqual([
    0, 1_000, 499_000, 3_600_000, 3_601_000,
  ]);
});

test("comments leave the last tenth of an hour's writes to labels, dispatches and cancellations", async () => {
  const pacer = new Pacer(GITHUB_WRITE_LIMITS, clock);
  const start = clock.now();
  for (let write = 0; write < 450; write++) await pacer.acquire(true);
  await pacer.acquire();
  expect(clock.now() - start).toBe(450_000);
  await pacer.acquire(true);
  expect(clock.now() - start).toBe(3_601_000);
});

test("a write that waits for its turn is not sent into a pause that has begun meanwhile", async () => {
  const pacing = new Pacer(GITHUB_WRITE_LIMITS, clock);
  const acquire = pacing.acquire.bind(pacing);
  pacing.acquire = async () => {
    await acquire();
    if (now === 0) await pacing.hold(60_000);
  };
  const client = createClient({ baseUrl: API, token: async () => "t", clock, pacing });
  nock(API).post(COMMENTS).reply(201, { id: 5, created_at: AT });
  await postComment(repositoryOf(client, "o/r"), ISSUE, BOT, "hello");
  expect(now).toBe(60_000);
});

test("a GraphQL mutation is a write, and waits for its turn", async () => {
  const calls = [];
  const onCall = ({ isRead }) => calls.push([isRead, now]);
  const limits = GITHUB_WRITE_LIMITS;
  const { graphql } = createClient({ baseUrl: API, token: async () => "t", clock, limits, onCall });
  nock(API).post("/graphql").times(3).reply(200, { data: {} });
  for (const kind of ["mutation", "query", "mutation"]) await graphql(`${kind} Any { id }`, { id: 1 });
  expect(calls).toEqual([
    [false, 0],
    [true, 0],
    [false, 1_000],
  ]);
});
