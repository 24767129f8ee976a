import { buffer } from "node:stream/consumers";
import type { Repository } from "../client.ts";
import { unlessStatus } from "../transport.ts";

/** Null if the commit has no such file, or it is larger than `mostBytes`. */
export async function readFileBytes(
  { rest, name }: Repository,
  ref: string,
  path: string,
  mostBytes: number,
): Promise<Buffer | null> {
  const data = (await unlessStatus([404], rest.repos.getContent({ ...name, ref, path })))?.data;
  if (!data || !("content" in data) || data.size > mostBytes) return null;
  if (data.encoding === "base64") return Buffer.from(data.content, "base64");
  // Over 1 MB, GitHub gives the content only raw, which Octokit would decode as text.
  const raw = await rest.repos.getContent({
    ...{ ...name, ref, path },
    mediaType: { format: "raw" },
    request: { parseSuccessResponseBody: false },
  });
  return buffer(raw.data as unknown as NodeJS.ReadableStream);
}
