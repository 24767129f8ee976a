import { timingSafeEqual } from "node:crypto";
import { readFile } from "node:fs/promises";
import type { Socket } from "node:net";
import type { HttpBindings } from "@hono/node-server";
import type { MiddlewareHandler } from "hono";
import { getCookie, setCookie } from "hono/cookie";
import { POLICY } from "./pages/layout.ts";
import { isLoopback } from "./text/targets.ts";

export interface Env {
  Bindings: HttpBindings;
}

const HEADERS = {
  "content-security-policy": `${POLICY}; frame-ancestors 'none'`,
  "cross-origin-resource-policy": "same-origin",
  "cross-origin-opener-policy": "same-origin",
  "x-content-type-options": "nosniff",
  // With `no-referrer`, a browser would send our own forms with a null Origin.
  "referrer-policy": "same-origin",
  "cache-control": "no-store",
};

/** Cookies know no ports, and several dashboards may run at once. */
export function cookieName(what: string, socket: Socket): string {
  return `epm-${what}-${socket.localPort}`;
}

export const COOKIE = { httpOnly: true, sameSite: "Strict", path: "/" } as const;

/**
 * The dashboard acts with somebody's token, so neither another web page nor another user of this
 * machine may reach it. Any port is allowed in Host, since SSH may forward from another.
 */
export function guard(key: string, isOwnUser: (socket: Socket) => Promise<boolean>): MiddlewareHandler<Env> {
  const isKey = (given = ""): boolean => {
    const [a, b] = [Buffer.from(given), Buffer.from(key)];
    return a.length === b.length && timingSafeEqual(a, b);
  };
  return async (call, next) => {
    for (const [name, value] of Object.entries(HEADERS)) call.header(name, value);
    const { socket } = call.env.incoming;
    const own = URL.parse(`http://${call.req.header("host") ?? ""}`);
    if (!own || !isLoopback(own.hostname))
      return call.text("The Host header must be 127.0.0.1 or localhost.", 403);
    const origin = call.req.header("origin");
    const isRead = ["GET", "HEAD"].includes(call.req.method);
    const isForeign = !["same-origin", "none", undefined].includes(call.req.header("sec-fetch-site"));
    const isVisit = isRead && call.req.header("sec-fetch-dest") === "document";
    if ((origin !== own.origin && (origin !== undefined || !isRead)) || (isForeign && !isVisit))
      return call.text("Requests from other origins are refused.", 403);
    if (isRead && isKey(call.req.query("key"))) {
      setCookie(call, cookieName("key", socket), key, { ...COOKIE, sameSite: "Lax" });
      return call.redirect(call.req.path);
    }
    if (!isKey(getCookie(call, cookieName("key", socket))) && !(await isOwnUser(socket)))
      return call.text("Open the link that epm printed when it started. It holds this dashboard's key.", 401);
    return next();
  };
}

const owners = new WeakMap<Socket, Promise<boolean>>();

/** Linux says which user is at the other end of a loopback connection. Anywhere else, the key is needed. */
export function isSameUser(socket: Socket): Promise<boolean> {
  const look = async (): Promise<boolean> => {
    const table = await readFile("/proc/net/tcp", "utf8").catch(() => "");
    return (
      socket.remoteAddress === "127.0.0.1" &&
      ownerIn(table, socket.remotePort, socket.localPort) === (process.getuid?.() ?? -1)
    );
  };
  const answer = owners.get(socket) ?? look();
  owners.set(socket, answer);
  return answer;
}

/** The owner of the open connection from one port of 127.0.0.1 to another. A closed one is listed as root's. */
export function ownerIn(table: string, from = 0, to = 0): number | null {
  const address = (port: number): string => `0100007F:${port.toString(16).toUpperCase().padStart(4, "0")}`;
  const line = table.split("\n").find((one) => one.includes(` ${address(from)} ${address(to)} 01 `));
  return line ? Number(line.trim().split(/\s+/)[7]) : null;
}
