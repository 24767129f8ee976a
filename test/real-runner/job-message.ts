import { randomUUID } from "node:crypto";

// A workflow's job as the runner is sent it. The formats are those of actions/runner's Sdk folder.

const EXPRESSION = /^\$\{\{([\s\S]*)\}\}$/;

/** A TemplateToken: 0 is text, 2 a mapping and 3 an expression. The workflows never mix text and expressions here. */
function templateOf(value) {
  if (typeof value === "object")
    return { type: 2, map: Object.entries(value).map(([Key, inner]) => ({ Key, Value: templateOf(inner) })) };
  if (typeof value !== "string") return value;
  const expr = EXPRESSION.exec(value)?.[1].trim();
  return expr ? { type: 3, expr } : { type: 0, lit: value };
}

/** PipelineContextData. */
function contextOf(value) {
  if (value === null || typeof value !== "object") return value;
  if (Array.isArray(value)) return { t: 1, a: value.map(contextOf) };
  return { t: 2, d: Object.entries(value).map(([k, inner]) => ({ k, v: contextOf(inner) })) };
}

export function bare(condition = "") {
  return (EXPRESSION.exec(condition)?.[1] ?? condition).trim();
}

/** No registry has actions/checkout. The runner here predates `node24`, and has Node 24 under the name `node20`. */
function checkoutScript(folders) {
  const header = 'Authorization: Basic $(printf "x:%s" "$TOKEN" | base64 -w0)';
  return `find . -mindepth 1 -delete
git -c "http.extraheader=${header}" clone --quiet --depth 1 --sparse "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY.git" .
git sparse-checkout set ${folders.replaceAll("\n", " ")}
sed -i s/node24/node20/ .github/actions/epm/action.yml`;
}

function stepOf(step, index) {
  const name = step.id ?? `__${index}`;
  const condition = bare(step.if);
  const isCheckout = step.uses.startsWith("actions/checkout@");
  const env = isCheckout ? { TOKEN: `\${{ github.token }}` } : step.env;
  return {
    ...{ type: "action", id: randomUUID(), name, contextName: name, displayNameToken: templateOf(name) },
    condition: condition.includes("always()") ? condition : `success() && (${condition || true})`,
    reference: isCheckout
      ? { type: "script" }
      : { type: "repository", repositoryType: "self", path: step.uses },
    inputs: templateOf(isCheckout ? { script: checkoutScript(step.with["sparse-checkout"]) } : step.with),
    environment: env && templateOf(env),
    timeoutInMinutes: step["timeout-minutes"],
    continueOnError: step["continue-on-error"],
  };
}

/** The runner reads a claim from this token, and checks no signature. */
const RUNTIME_TOKEN = [{ typ: "JWT", alg: "none" }, { orchid: "epm", nbf: 0, exp: 2 ** 32 }, "none"]
  .map((part) => Buffer.from(JSON.stringify(part)).toString("base64url"))
  .join(".");

export function jobMessage({ job, env, contexts, token, secrets, origin }) {
  const hidden = { "system.github.token": token, github_token: token, ...secrets };
  const variables = Object.entries(hidden).map(([name, value]) => [name, { value, isSecret: true }]);
  const connection = {
    name: "SystemVssConnection",
    url: `${origin}/run/`,
    data: job.permissions?.["id-token"] ? { GenerateIdTokenUrl: `${origin}/oidc?api-version=2` } : {},
    authorization: { scheme: "OAuth", parameters: { AccessToken: RUNTIME_TOKEN } },
  };
  const allContexts = { vars: {}, matrix: null, strategy: {}, ...contexts };
  return {
    messageType: "RunnerJobRequest",
    ...{ jobId: randomUUID(), jobName: "__default", jobDisplayName: job.name, requestId: 0, mask: [] },
    plan: { planId: randomUUID(), planType: "actions", version: 0 },
    timeline: { id: randomUUID() },
    resources: { endpoints: [connection] },
    variables: {
      ...Object.fromEntries(variables),
      "system.github.results_endpoint": { value: `${origin}/` },
      "system.github.launch_endpoint": { value: `${origin}/` },
    },
    contextData: Object.fromEntries(
      Object.entries(allContexts).map(([name, value]) => [name, contextOf(value)]),
    ),
    environmentVariables: env ? [templateOf(env)] : [],
    steps: job.steps.map(stepOf),
    jobOutputs: job.outputs && templateOf(job.outputs),
  };
}
