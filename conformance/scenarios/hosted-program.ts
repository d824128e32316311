import { HOST_LIMITS, resolveLimits } from "../../sdk/core/limits.ts";
import { relayContext } from "../../sdk/proxy/context.ts";
import { programName } from "../../sdk/proxy/host/host.ts";
import { ProgramHost } from "../../sdk/proxy/host/program-host.ts";
import type { ProgramHandle } from "../../sdk/tools/scenario/run/context.ts";
import { listen } from "../../sdk/transport/listen.ts";
import type { Command, ProcessOptions } from "../subjects/child-program.ts";
import type { Running } from "../subjects/launch.ts";

/**
 * Hosts a program for one run of a scenario. Unlike `host`, it tells what the players cannot see, and keeps them
 * connected while the program reaches the end of its input and exits.
 */
export class HostedProgram implements ProgramHandle {
  /** The first part of the program's output that the host had to skip. */
  fault: string | undefined;
  /** How the program has ended, such as "the program exited with status 1". Being stopped by `close` does not count. */
  ending: string | undefined;
  hasInputEnded = false;
  private readonly command: Command;
  private readonly calls: boolean;
  private readonly options: ProcessOptions;
  private service: ProgramHost | undefined;

  constructor(command: Command, calls: boolean, options: ProcessOptions) {
    this.command = command;
    this.calls = calls;
    this.options = options;
  }

  async start(): Promise<Running> {
    const { cwd, env, onStandardError } = this.options;
    const [file = "", ...args] = this.command;
    const decoder = new TextDecoder();
    const onBytes = (bytes: Uint8Array): void => onStandardError(decoder.decode(bytes, { stream: true }));
    const log = ({ level, message }: { level: string; message: string }): void => {
      if (level === "error" || level === "warn") onStandardError(`host: ${message}\n`);
    };
    const { service, listener } = await listen({ port: 0, log }, async (hostLog) => {
      const hosted = new ProgramHost(relayContext(resolveLimits(HOST_LIMITS, undefined), hostLog), {
        command: { file, args, cwd, env, onStandardError: onBytes },
        name: programName(file, args).toWellFormed(),
        encoding: "text",
        restart: false,
        calls: this.calls,
        onFault: ({ code, message }) => {
          this.fault ??= `${code}: ${message}`;
        },
      });
      await hosted.start();
      return hosted;
    });
    this.service = service;
    void service.failure.promise.then(async (cause) => {
      this.ending = cause;
      if (!this.hasInputEnded) await listener.close("the game has ended");
    });
    return listener;
  }

  async endInput(): Promise<void> {
    this.hasInputEnded = this.ending === undefined;
    this.service?.endInput();
    await this.service?.failure.promise;
  }
}
