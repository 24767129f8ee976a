import * as z from "zod";

const FIX = "Give the App's address, as in `https://epm.example.org`. Only 127.0.0.1 may use `http`.";

/** A job sends its identity there, so it must not travel in the clear. */
export const appUrlSchema = z
  .string(FIX)
  .regex(/^(?:https:\/\/[\w.-]+|http:\/\/127\.0\.0\.1)(?::\d{1,5})?(?:\/[\w.~/-]*)?$/, FIX)
  .transform((url) => url.replace(/(?:\/api\/github\/webhooks)?\/?$/, ""));
