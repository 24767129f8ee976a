import { generateKeyPairSync, verify } from "node:crypto";
import { OidcIssuer } from "./oidc.ts";
import type { Permissions } from "./permissions.ts";
import { newToken, type World } from "./world.ts";

/** The App itself, as opposed to one of its installations. */
export const APP_JWT = "app-jwt";

let keys: { publicKey: string; privateKey: string } | undefined;

/** The App's key pair. It is slow to make, so a process makes one. */
export function appKeys(): { publicKey: string; privateKey: string } {
  keys ??= generateKeyPairSync("rsa", {
    modulusLength: 2048,
    publicKeyEncoding: { type: "spki", format: "pem" },
    privateKeyEncoding: { type: "pkcs8", format: "pem" },
  });
  return keys;
}

interface Holder {
  readonly login: string;
  readonly permissions?: Permissions;
}

/** Tells whose a token is. */
export class Credentials {
  readonly oidc: OidcIssuer;
  private readonly issued = new Map<string, Holder & { expiresAt: number }>();

  constructor(
    private readonly world: World,
    private readonly appPublicKey: string,
  ) {
    this.oidc = new OidcIssuer(world);
    for (const [login, token] of Object.entries(world.tokens))
      this.issued.set(token, { login, expiresAt: Number.POSITIVE_INFINITY });
  }

  issue(login: string, life: number, permissions?: Permissions): string {
    const token = newToken("ghs");
    this.issued.set(token, { login, permissions, expiresAt: this.world.clock.now() + life });
    return token;
  }

  revoke(token: string): void {
    this.issued.delete(token);
  }

  holderOf(authorization: string | undefined): Holder | null {
    const [scheme = "", value = ""] = (authorization ?? "").split(" ");
    const token =
      scheme.toLowerCase() === "basic"
        ? (Buffer.from(value, "base64").toString().split(":")[1] ?? "")
        : value;
    const holder = this.issued.get(token);
    if (holder) return holder.expiresAt > this.world.clock.now() ? holder : null;
    return this.isAppJwt(token) ? { login: APP_JWT } : null;
  }

  private isAppJwt(token: string): boolean {
    const [header, claims, signature] = token.split(".");
    if (!claims || !signature) return false;
    return verify(
      "sha256",
      Buffer.from(`${header}.${claims}`),
      this.appPublicKey,
      Buffer.from(signature, "base64url"),
    );
  }
}
