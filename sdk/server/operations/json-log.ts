import { destination, pino, stdTimeFunctions } from "pino";
import type { Log, LogEntry } from "../../core/log.ts";

/** Makes a log that writes one line of JSON to standard error for each entry at the level `lowest` or above. */
export function logAsJson(lowest: LogEntry["level"]): Log {
  const options = {
    level: lowest,
    timestamp: stdTimeFunctions.isoTime,
    formatters: { level: (level: string) => ({ level }) },
  };
  const logger = pino(options, destination({ fd: 2, sync: true }));
  return ({ level, message, error, ...subject }) => logger[level]({ ...subject, err: error }, "%s", message);
}
