import { type Logger, pino } from "pino";

/** Logs an error by its message and stack only. Octokit's errors also carry whole requests, with users' text. */
export function createLog(level: string, stream: NodeJS.WritableStream): Logger {
  const err = (error: unknown): object =>
    error instanceof Error ? { message: error.message, stack: error.stack } : { message: String(error) };
  const formatters = { level: (label: string) => ({ level: label }) };
  return pino({ level, serializers: { err }, formatters, timestamp: pino.stdTimeFunctions.isoTime }, stream);
}
