import { randomUUID } from "node:crypto";
import { Hono } from "hono";
import { exportJWK, type GenerateKeyPairResult, generateKeyPair, SignJWT } from "jose";
import { type Env, type Routes, refuse } from "./routes/common.ts";
import type { RunRow } from "./rows.ts";
import { type Json, repositoryShape } from "./shapes.ts";
import { newToken, type World } from "./world.ts";

/** Where GitHub Enterprise Server has its issuer. */
export const ISSUER_PATH = "/_services/token";
const LIFE_SECONDS = 300;

/** Gives running jobs their OIDC tokens. */
export class OidcIssuer {
  private readonly jobs = new Map<string, RunRow>();
  private readonly keyId = randomUUID();
  /** Made when first needed, since that takes a while. */
  private pair: Promise<GenerateKeyPairResult> | null = null;

  constructor(private readonly world: World) {}

  get url(): string {
    return this.world.origin + ISSUER_PATH;
  }

  /** The variables that a runner gives every step of a job with `id-token: write`, until the run ends. */
  variablesFor(run: RunRow): Record<string, string> {
    const token = newToken("idr");
    this.jobs.set(token, run);
    return {
      ACTIONS_ID_TOKEN_REQUEST_URL: `${this.url}/request?api-version=2.0`,
      ACTIONS_ID_TOKEN_REQUEST_TOKEN: token,
    };
  }

  /** `changes` is for tests. */
  async sign(run: RunRow, audience: string, changes: Json = {}): Promise<string> {
    const { fullName, clock } = this.world;
    const now = Math.floor(clock.now() / 1_000);
    const ref = `refs/heads/${run.branch}`;
    return new SignJWT({
      ...{ iss: this.url, aud: audience, sub: `repo:${fullName}:ref:${ref}`, jti: randomUUID() },
      ...{ iat: now, nbf: now, exp: now + LIFE_SECONDS },
      ...{ repository: fullName, repository_id: String(repositoryShape(this.world).id), ref },
      ...{ run_id: String(run.id), run_attempt: "1", event_name: "workflow_dispatch" },
      workflow_ref: `${fullName}/.github/workflows/${run.workflow}@${ref}`,
      workflow_sha: run.commit,
      runner_environment: "self-hosted",
      ...changes,
    })
      .setProtectedHeader({ alg: "RS256", typ: "JWT", kid: this.keyId })
      .sign((await this.keys()).privateKey);
  }

  /** None of these takes an API token. */
  routes(): Routes {
    const routes = new Hono<Env>();
    routes.get("/.well-known/openid-configuration", (call) =>
      call.json({ issuer: this.url, jwks_uri: `${this.url}/.well-known/jwks` }),
    );
    routes.get("/.well-known/jwks", async (call) => {
      const key = await exportJWK((await this.keys()).publicKey);
      return call.json({ keys: [{ ...key, kid: this.keyId, alg: "RS256", use: "sig" }] });
    });
    routes.get("/request", async (call) => {
      const run = this.jobs.get(call.req.header("authorization")?.split(" ")[1] ?? "");
      if (!run || this.world.runs.get(run.id)?.status === "completed")
        refuse(401, "No running job has this token.");
      return call.json({ value: await this.sign(run, call.req.query("audience") ?? this.world.origin) });
    });
    return routes;
  }

  private keys(): Promise<GenerateKeyPairResult> {
    this.pair ??= generateKeyPair("RS256");
    return this.pair;
  }
}
