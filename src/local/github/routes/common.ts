import type { Context, Hono } from "hono";
import { HTTPException } from "hono/http-exception";
import type { ContentfulStatusCode } from "hono/utils/http-status";
import type * as z from "zod";
import type { Permissions } from "../permissions.ts";
import { isBot, ROLES, type Role } from "../rows.ts";
import type { World } from "../world.ts";

export interface Env {
  /** A person's token has no `permissions`: their role decides. */
  Variables: { login: string; permissions?: Permissions };
}
export type Routes = Hono<Env>;
export type Call = Context<Env>;

export function refuse(status: ContentfulStatusCode, message: string): never {
  throw new HTTPException(status, { message });
}

export function found<Value>(value: Value | null | undefined): Value {
  return value ?? refuse(404, "Not Found");
}

/** The App and jobs have write access. */
export function hasRole(world: World, login: string, least: Role): boolean {
  return ROLES.indexOf(isBot(login) ? "write" : (world.roles.get(login) ?? "read")) <= ROLES.indexOf(least);
}

/** Only people with write access can comment on a locked issue. No bot can. */
export function isLockedOut(world: World, login: string, number: number): boolean {
  return Boolean(world.issues.get(number)?.lock) && (isBot(login) || !hasRole(world, login, "write"));
}

export const LOCKED = "Unable to create comment because issue is locked.";

export function requireRole(world: World, call: Call, least: Role): void {
  if (!hasRole(world, call.var.login, least)) refuse(403, `Must have ${least} access to this repository.`);
}

export async function bodyOf<Value>(call: Call, schema: z.ZodType<Value>): Promise<Value> {
  const json: unknown = await call.req.json().catch(() => refuse(400, "Problems parsing JSON"));
  const { data, error } = schema.safeParse(json);
  if (error)
    refuse(
      422,
      `Validation Failed: ${error.issues.map(({ path, message }) => `${path.join(".")}: ${message}`).join("; ")}`,
    );
  return data;
}

export function pageOf<Row>(call: Call, rows: readonly Row[]): Row[] {
  const size = Math.min(100, Math.max(1, Number(call.req.query("per_page")) || 30));
  const page = Math.max(1, Number(call.req.query("page")) || 1);
  if (page * size < rows.length) {
    const next = new URL(call.req.url);
    next.searchParams.set("page", String(page + 1));
    call.header("link", `<${next}>; rel="next"`);
  }
  return rows.slice((page - 1) * size, page * size);
}
