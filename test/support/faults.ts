import { BOT } from "./lab.ts";

/** Makes the local GitHub misbehave, from its `intercept` hook. */

export function isCommentPost(call) {
  return call.req.method === "POST" && call.req.path.endsWith("/comments");
}

export function isDispatch(call) {
  return call.req.path.endsWith("/dispatches");
}

async function isIssueRead(call) {
  return call.req.path === "/graphql" && (await call.req.json()).query.startsWith("query Issue(");
}

export function byApp(matches) {
  return (call) => call.var.login === BOT && matches(call);
}

function chain(lab, fault) {
  const { api } = lab.local;
  const inner = api.intercept;
  api.intercept = (call, next) =>
    fault(call, async () => {
      const response = await inner(call, next);
      if (response instanceof Response) call.res = response;
    });
}

/** The next matching call fails, before or after it takes effect. */
export function failOnce(lab, matches, { applied = false, status = 502, headers = {} } = {}) {
  const fault = { fired: false };
  chain(lab, async (call, next) => {
    if (fault.fired || !(await matches(call))) return next();
    fault.fired = true;
    if (applied) await next();
    call.res = Response.json({ message: "Injected fault" }, { status, headers });
  });
  return fault;
}

/** Every other read of an issue gets the answer that the read before it got. */
export function lagReads(lab) {
  let previous = null;
  chain(lab, async (call, next) => {
    if (call.var.login !== BOT || !(await isIssueRead(call))) return next();
    if (previous) call.res = Response.json(previous);
    else await next();
    previous = previous ? null : await call.res.clone().json();
  });
}

/** Runs are listed only once they are `seconds` old, and in reverse. */
export function delayRuns(lab, seconds) {
  chain(lab, async (call, next) => {
    await next();
    if (!call.req.path.endsWith("/runs")) return;
    const isOldEnough = (run) => Date.parse(run.created_at) <= lab.world.now() - seconds * 1000;
    const runs = (await call.res.json()).workflow_runs.filter(isOldEnough).reverse();
    call.res = undefined;
    call.res = Response.json({ total_count: runs.length, workflow_runs: runs });
  });
}
