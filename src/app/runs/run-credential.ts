import { createPrivateKey, hkdfSync } from "node:crypto";
import { jwtVerify, SignJWT } from "jose";
import * as z from "zod";
import type { Clock } from "../../github/clock.ts";
import { refuse } from "./refuse.ts";

const PURPOSE = "epm run credential 1";

const grantSchema = z.object({
  installation: z.number(),
  repository: z.string(),
  repositoryId: z.string(),
  issue: z.number(),
  job: z.string(),
  run: z.string(),
});
/** The one run that a credential speaks for. */
export type Grant = z.output<typeof grantSchema>;

/**
 * A run credential means nothing to GitHub. Its key comes from the App's own, so every replica accepts
 * it, before and after a restart, and nothing has to be stored.
 */
export class RunCredentials {
  private readonly key: Uint8Array;

  constructor(
    privateKey: string,
    private readonly clock: Clock,
  ) {
    const material = createPrivateKey(privateKey).export({ type: "pkcs8", format: "der" });
    this.key = new Uint8Array(hkdfSync("sha256", material, "", PURPOSE, 32));
  }

  sign(grant: Grant, until: number): Promise<string> {
    return new SignJWT(grant)
      .setProtectedHeader({ alg: "HS256" })
      .setExpirationTime(Math.floor(until / 1_000))
      .sign(this.key);
  }

  async read(credential: string): Promise<Grant> {
    const currentDate = new Date(this.clock.now());
    const verified = await jwtVerify(credential, this.key, { algorithms: ["HS256"], currentDate }).catch(
      () => null,
    );
    return (
      grantSchema.safeParse(verified?.payload).data ??
      refuse(401, "The run credential is not valid, or has expired.")
    );
  }
}
