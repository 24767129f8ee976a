import { config } from "zod";

/** For a command that parses little. It must be called before any schema is made. */
export function skipCompilingSchemas(): void {
  config({ jitless: true });
}
