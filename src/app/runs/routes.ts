import { type Context, Hono, type MiddlewareHandler } from "hono";
import { bodyLimit } from "hono/body-limit";
import { HTTPException } from "hono/http-exception";
import * as z from "zod";
import { fullNameOf } from "../../github/client.ts";
import { unlessStatus } from "../../github/transport.ts";
import type { Actor } from "../../pipeline/history/timeline.ts";
import { workflowOf } from "../../pipeline/state/agent-state.ts";
import { audienceOf, EXCHANGE_WINDOW, RUN_API } from "../../runner/progress/app-relay.ts";
import { ordersIn, ProgressComment } from "../../runner/progress/progress-comment.ts";
import type { Installations } from "../installations.ts";
import type { Locks } from "../locks.ts";
import type { Metrics } from "../metrics.ts";
import type { AppOptions } from "../server.ts";
import { commitFigures } from "./figures.ts";
import { IdentityTokens, issuerOf } from "./identity-token.ts";
import { type LiveRun, liveRun } from "./live-run.ts";
import { progressSchema } from "./progress-schema.ts";
import { refuse } from "./refuse.ts";
import { type Grant, RunCredentials } from "./run-credential.ts";

interface RunRoutesOptions extends AppOptions {
  readonly app: Actor;
  readonly installations: Installations;
  readonly metrics: Metrics;
  readonly locks: Locks;
}

type Env = { Variables: { grant: Grant } };

/** A job may call each route once in this many of its installation's write gaps, so it cannot use up the limits. */
const GAPS_BETWEEN_CALLS = 30;
const LONGEST_CALL = 10 * 60_000;
/** A job that is cancelled at its time limit still has a last word. */
const LAST_WORDS = 15 * 60_000;
const SMALL = bodyLimit({ maxSize: 500_000 });
const LARGE = bodyLimit({ maxSize: 80_000_000 });

const jobAddress = z.object({
  issue: z
    .number()
    .int()
    .min(1)
    .max(2 ** 31 - 1),
  job: z.string().max(200),
});

/** What a job can ask of the App once its own token has expired. */
export function runRoutes(parts: RunRoutesOptions): Hono<Env> {
  const { app, installations, locks, clock, log } = parts;
  const identities = new IdentityTokens(
    parts.oidcIssuer ?? issuerOf(parts.apiUrl),
    audienceOf(app),
    locks,
    clock,
  );
  const credentials = new RunCredentials(parts.privateKey, clock);
  const signedIn: MiddlewareHandler<Env> = async (call, next) => {
    call.set("grant", await credentials.read(bearerOf(call)));
    await next();
  };
  const oneAtATime = async (
    call: Context<Env>,
    what: string,
    work: (run: LiveRun) => Promise<object>,
  ): Promise<Response> => {
    const { grant } = call.var;
    const name = `run:${grant.repositoryId}:${grant.run}:${what}`;
    if (!(await locks.take(name, LONGEST_CALL))) refuse(429, "The last such request was too recent.");
    try {
      return call.json(
        await work(await liveRun(installations.repository(grant.installation, grant.repository), grant, app)),
      );
    } finally {
      await locks.keep(name, GAPS_BETWEEN_CALLS * parts.limits.gapMilliseconds);
    }
  };

  const routes = new Hono<Env>().basePath(RUN_API);
  routes.use(async (call, next) => {
    await next();
    parts.metrics.runRequests.inc({ status: call.res.status });
  });
  routes.onError((err, call) => {
    const where = { path: call.req.path, job: call.var.grant?.job };
    if (!(err instanceof HTTPException)) {
      log.error({ err, ...where }, "A job's request failed");
      return call.json({ message: "The App could not do that now. Try again." }, 503);
    }
    log.info({ ...where, status: err.status, reason: err.message }, "Refused a job's request");
    return call.json({ message: err.message }, err.status);
  });

  routes.post("/credential", SMALL, async (call) => {
    const claims = await identities.redeem(bearerOf(call));
    const address = await bodyOf(call, jobAddress);
    const repository =
      (await unlessStatus([404], installations.find(claims.repository))) ??
      refuse(403, "The App is not installed there.");
    const grant = {
      ...address,
      installation: repository.installation ?? 0,
      repository: fullNameOf(repository),
      repositoryId: claims.repository_id,
      run: claims.run_id,
    };
    const { defaultBranch, job, claimedAt } = await liveRun(repository, grant, app);
    const workflow = `${grant.repository}/.github/workflows/${workflowOf(job)}@refs/heads/${defaultBranch}`;
    if (
      claims.workflow_ref !== workflow ||
      claims.event_name !== "workflow_dispatch" ||
      claims.run_attempt !== "1"
    )
      refuse(403, `Only the first attempt of a dispatch of ${workflow} gets a credential.`);
    if (clock.now() > claimedAt + EXCHANGE_WINDOW)
      refuse(403, "A credential is given only in a job's first hour.");
    log.info({ repository: grant.repository, job: job.id, run: grant.run }, "Gave a job its run credential");
    return call.json({
      credential: await credentials.sign(grant, claimedAt + job.timeoutMinutes * 60_000 + LAST_WORDS),
    });
  });

  routes.get("/orders", signedIn, (call) =>
    oneAtATime(call, "orders", async ({ issue, job }) => ({ orders: ordersIn(issue, app, job) })),
  );

  routes.post("/progress", signedIn, SMALL, async (call) => {
    const progress = await bodyOf(call, progressSchema);
    return oneAtATime(
      call,
      progress.phase === "ended" ? "end" : "progress",
      async ({ repository, issue, job }) => {
        // A comment of the App's own: if it edited the job's, that would count as tampering.
        const comment = new ProgressComment(repository, app, job, { job: job.id, run: call.var.grant.run });
        comment.resume(issue);
        await comment.show(issue, progress);
        return {};
      },
    );
  });

  routes.post("/figures", signedIn, LARGE, (call) =>
    oneAtATime(call, "figures", async (run) => {
      const form = await call.req.formData().catch(() => refuse(400, "Send multipart/form-data."));
      const token =
        (await unlessStatus([422], installations.pushToken(run.repository))) ??
        refuse(403, "The App has no write access to contents, so it cannot push the figures.");
      return { commit: await commitFigures(run, form, token) };
    }),
  );
  return routes;
}

function bearerOf(call: Context): string {
  return (
    /^Bearer (\S+)$/i.exec(call.req.header("authorization") ?? "")?.[1] ?? refuse(401, "Send a bearer token.")
  );
}

async function bodyOf<Value>(call: Context, schema: z.ZodType<Value>): Promise<Value> {
  const { data, error } = schema.safeParse(await call.req.json().catch(() => refuse(400, "Send JSON.")));
  return error ? refuse(422, z.prettifyError(error).slice(0, 500)) : data;
}
