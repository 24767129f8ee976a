import * as z from "zod";
import type { Actor } from "../pipeline/history/timeline.ts";
import type { Client } from "./client.ts";

// REST's /user refuses an App's token and a workflow's. This works for all.
const QUERY = `query Viewer { viewer { login } }`;

export async function viewerOf({ graphql }: Client): Promise<Actor> {
  const { login } = z.object({ viewer: z.object({ login: z.string() }) }).parse(await graphql(QUERY)).viewer;
  return { login: login.replace(/\[bot\]$/, ""), bot: login.endsWith("[bot]") };
}
