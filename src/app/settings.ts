import { createPrivateKey } from "node:crypto";
import { readFileSync } from "node:fs";
import * as z from "zod";
import type { AppOptions } from "./server.ts";

const SECRET_FIX = "set it to the App's webhook secret; Probot's default, `development`, is public";
const ID_FIX = "set it to the App ID, the number on the App's settings page";
const SWEEP_FIX = "give a number of seconds, at least 30";

const REDIS_FIX = "give Redis's URL, as in redis://HOST:6379, or leave it unset for one process";
const SECONDS_FIX = "give a number of seconds, from 1 to 3600";
const seconds = z.coerce.number(SECONDS_FIX).int(SECONDS_FIX).min(1, SECONDS_FIX).max(3_600, SECONDS_FIX);

export const environment = z.object({
  APP_ID: z.string(ID_FIX).regex(/^\d+$/, ID_FIX),
  WEBHOOK_SECRET: z.string(SECRET_FIX).refine((secret) => secret.trim() !== "development", SECRET_FIX),
  GITHUB_API_URL: z.url("give the API's URL, as in https://HOST/api/v3").default("https://api.github.com"),
  HOST: z.string().default("127.0.0.1"),
  PORT: z.coerce.number("give a port number").int().min(0).max(65_535).default(3000),
  EPM_SWEEP_SECONDS: z.coerce.number(SWEEP_FIX).min(30, SWEEP_FIX).default(60),
  REDIS_URL: z.url({ protocol: /^rediss?$/, error: REDIS_FIX }).optional(),
  EPM_LEASE_SECONDS: seconds.default(20),
  EPM_DRAIN_SECONDS: seconds.default(25),
  EPM_BOARD_TOKEN: z.string().trim().optional(),
  EPM_METRICS_TOKEN: z
    .string()
    .regex(/^[\w.~+/-]+=*$/, "use only letters, digits and . _ ~ + / -")
    .optional(),
  EPM_OIDC_ISSUER: z.url("give the issuer's URL, as its tokens have it in `iss`").optional(),
  LOG_LEVEL: z.enum(["trace", "debug", "info", "warn", "error", "fatal"]).default("info"),
});

export type Settings = Omit<AppOptions, "clock" | "limits" | "log"> & {
  readonly logLevel: string;
  readonly drainSeconds: number;
};

/** Throws one error that names every variable to fix. */
export function readSettings(variables: NodeJS.ProcessEnv): Settings {
  const given = Object.fromEntries(Object.entries(variables).filter(([, value]) => value?.trim()));
  const { data, error } = environment.safeParse(given);
  const privateKey = readPrivateKey(given);
  const problems = (error?.issues ?? []).map(({ path, message }) => `${String(path[0])}: ${message}`);
  if (!privateKey)
    problems.push("PRIVATE_KEY_PATH: set it to the App's .pem file, or set PRIVATE_KEY to that file's text");
  if (!data || !privateKey)
    throw new Error(`The App cannot start.\n${problems.map((line) => `  ${line}`).join("\n")}`);
  return {
    appId: data.APP_ID,
    privateKey,
    webhookSecret: data.WEBHOOK_SECRET,
    apiUrl: data.GITHUB_API_URL.replace(/\/$/, ""),
    host: data.HOST,
    port: data.PORT,
    sweepSeconds: data.EPM_SWEEP_SECONDS,
    redis: data.REDIS_URL ? { url: data.REDIS_URL, leaseSeconds: data.EPM_LEASE_SECONDS } : undefined,
    boardToken: data.EPM_BOARD_TOKEN,
    metricsToken: data.EPM_METRICS_TOKEN,
    oidcIssuer: data.EPM_OIDC_ISSUER,
    drainSeconds: data.EPM_DRAIN_SECONDS,
    logLevel: data.LOG_LEVEL,
  };
}

function readPrivateKey({ PRIVATE_KEY, PRIVATE_KEY_PATH }: NodeJS.ProcessEnv): string | null {
  try {
    const text = PRIVATE_KEY ?? readFileSync(PRIVATE_KEY_PATH ?? "", "utf8");
    // Hosts that cannot hold a multi-line variable store it with `\n` or in base64.
    const pem = text.includes("-----BEGIN")
      ? text.replaceAll("\\n", "\n")
      : Buffer.from(text, "base64").toString();
    createPrivateKey(pem);
    return pem;
  } catch {
    return null;
  }
}
