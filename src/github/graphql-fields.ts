import * as z from "zod";
import { type Actor, GHOST } from "../pipeline/history/timeline.ts";
import { CONFIG_PATH } from "../protocol/names.ts";

export const time = z.string().transform((text) => Date.parse(text));

/** GitHub gives null for a deleted account. */
export const actor = z
  .object({ __typename: z.string(), login: z.string() })
  .nullable()
  .transform((found): Actor => {
    if (!found) return GHOST;
    return {
      login: found.login.replace(/\[bot\]$/, ""),
      bot: found.__typename === "Bot" || found.login.endsWith("[bot]"),
    };
  });

export const labels = z
  .object({ nodes: z.array(z.object({ name: z.string() })) })
  .transform(({ nodes }) => nodes.map(({ name }) => name));

export const pageInfo = z.object({ hasNextPage: z.boolean(), endCursor: z.string().nullable() });

/** The config rides along with other reads, so it costs no call and is never stale. */
export const CONFIG_FIELD = `config: object(expression: "HEAD:${CONFIG_PATH}") { ... on Blob { text } }`;

/** GitHub gives no text for a binary file, such as one saved as UTF-16. The NUL makes that an error. */
export const configText = z
  .object({ text: z.string().nullish() })
  .nullable()
  .transform((blob) => (blob ? (blob.text ?? "\0") : null));
