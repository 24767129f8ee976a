import { createRemoteJWKSet, errors, type JWTVerifyGetKey, jwtVerify } from "jose";
import * as z from "zod";
import type { Clock } from "../../github/clock.ts";
import type { Locks } from "../locks.ts";
import { refuse } from "./refuse.ts";

/** GitHub's tokens last about five minutes. */
const OLDEST_SECONDS = 600;
const TOLERANCE_SECONDS = 30;

const digits = z.string().regex(/^\d{1,20}$/);
// `sub` is left out, since its form differs between repositories.
const claimsSchema = z.object({
  jti: z.string(),
  iat: z.number(),
  repository: z.string().regex(/^[\w.-]+\/[\w.-]+$/),
  repository_id: digits,
  run_id: digits,
  run_attempt: digits,
  workflow_ref: z.string(),
  event_name: z.string(),
});
export type Claims = z.output<typeof claimsSchema>;

/** Who signs the tokens of the GitHub whose API this is. */
export function issuerOf(apiUrl: string): string {
  const { hostname, origin } = new URL(apiUrl);
  if (hostname === "api.github.com") return "https://token.actions.githubusercontent.com";
  const tenant = /^api\.([\w-]+\.ghe\.com)$/.exec(hostname)?.[1];
  return tenant ? `https://token.actions.${tenant}` : `${origin}/_services/token`;
}

/** Checks the OIDC token that GitHub gives a job. Each is accepted once. */
export class IdentityTokens {
  private keys: JWTVerifyGetKey | null = null;

  constructor(
    private readonly issuer: string,
    private readonly audience: string,
    private readonly locks: Locks,
    private readonly clock: Clock,
  ) {}

  async redeem(token: string): Promise<Claims> {
    const { issuer, audience, locks } = this;
    const { payload } = await jwtVerify(token, async (...key) => (await this.keySet())(...key), {
      issuer,
      audience,
      algorithms: ["RS256"],
      requiredClaims: ["exp"],
      maxTokenAge: OLDEST_SECONDS,
      clockTolerance: TOLERANCE_SECONDS,
      currentDate: new Date(this.clock.now()),
    }).catch((error: unknown) => {
      if (!(error instanceof errors.JOSEError) || error instanceof errors.JWKSTimeout) throw error;
      return refuse(401, `The OIDC token is not valid: ${error.message}.`);
    });
    const claims =
      claimsSchema.safeParse(payload).data ?? refuse(401, "The OIDC token is not a workflow run's.");
    // One from before a restart might have been used then.
    const isKnowable = claims.iat * 1_000 >= (await locks.since());
    if (
      !isKnowable ||
      !(await locks.take(`oidc:${claims.jti}`, (OLDEST_SECONDS + 2 * TOLERANCE_SECONDS) * 1_000))
    )
      refuse(401, "The OIDC token may have been used before. Ask GitHub for a new one.");
    return claims;
  }

  private async keySet(): Promise<JWTVerifyGetKey> {
    if (this.keys) return this.keys;
    const response = await fetch(`${this.issuer}/.well-known/openid-configuration`, {
      signal: AbortSignal.timeout(10_000),
    });
    if (!response.ok)
      throw new Error(`The OIDC issuer ${this.issuer} answered ${response.status}. Check EPM_OIDC_ISSUER.`);
    this.keys = createRemoteJWKSet(
      new URL(z.object({ jwks_uri: z.url() }).parse(await response.json()).jwks_uri),
    );
    return this.keys;
  }
}
