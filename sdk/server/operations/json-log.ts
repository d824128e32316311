import { destination, pino, stdTimeFunctions } from "pino";
import type { Log, LogEntry } from "../../core/log.ts";

/** Writes a line of JSON to standard error for each entry of a level, and for those more serious. */
export function logAsJson(lowest: LogEntry["level"]): Log {
  const options = {
    level: lowest,
    timestamp: stdTimeFunctions.isoTime,
    formatters: { level: (level: string) => ({ level }) },
  };
  const logger = pino(options, destination({ fd: 2, sync: true }));
  return ({ level, message, error, ...subject }) => logger[level]({ ...subject, err: error }, "%s", message);
}
