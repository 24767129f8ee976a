import { createPrivateKey } from "node:crypto";
import { readFileSync } from "node:fs";
import { z } from "zod";
import type { AppOptions } from "./server.ts";

const SECRET_FIX = "set it to the App's webhook secret; Probot's default, `development`, is public";
const ID_FIX = "set it to the App ID, the number on the App's settings page";
const SWEEP_FIX = "give a number of seconds, at least 30";

const environment = z.object({
  APP_ID: z.string(ID_FIX).regex(/^\d+$/, ID_FIX),
  WEBHOOK_SECRET: z.string(SECRET_FIX).refine((secret) => secret.trim() !== "development", SECRET_FIX),
  GITHUB_API_URL: z.url("give the API's URL, as in https://HOST/api/v3").default("https://api.github.com"),
  HOST: z.string().default("127.0.0.1"),
  PORT: z.coerce.number("give a port number").int().min(0).max(65_535).default(3000),
  EPM_SWEEP_SECONDS: z.coerce.number(SWEEP_FIX).min(30, SWEEP_FIX).default(60),
  LOG_LEVEL: z.enum(["trace", "debug", "info", "warn", "error", "fatal"]).default("info"),
});

export type Settings = Omit<AppOptions, "clock" | "limits" | "log"> & { readonly logLevel: string };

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
