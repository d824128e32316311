// A codec as the subject. The runner sends JSON requests to an adapter, which is a program or a function.
import { messageOf } from "../../sdk/core/printable.ts";
import { codecCases } from "../cases/codec.ts";
import { type Attempt, START_TIMEOUTS } from "../harness/attempt.ts";
import { NotApplicable, Unreachable, Violation } from "../harness/outcomes.ts";
import { VARIANTS } from "../variant.ts";
import { quote } from "../wire/describe.ts";
import { toJson } from "../wire/json.ts";
import { ChildProgram, type Command } from "./child-program.ts";

import type { Subject, SubjectSettings } from "./subject.ts";

/** A codec's adapter as a function, from a request to its answer. `spec/vectors/README.md` defines both. */
export type Adapter = (request: Record<string, unknown>) => unknown;

export type Answer = Record<string, unknown>;

export interface CodecContext {
  readonly attempt: Attempt;
  /** Sends a request to the adapter. If the adapter crashes, that counts as a violation of `requirement`. */
  ask(requirement: string, request: object): Promise<Answer>;
}

/** An adapter that is a program, with one line for each request and answer. It is restarted after a crash. */
class AdapterProgram {
  private readonly command: Command;
  private readonly settings: SubjectSettings;
  private running: { child: ChildProgram; lines: string[] } | undefined;
  private wake = (): void => {};

  constructor(command: Command, settings: SubjectSettings) {
    this.command = command;
    this.settings = settings;
  }

  async exchange(attempt: Attempt, line: string): Promise<string> {
    const isStarting = this.running === undefined;
    const timeoutMs = attempt.timeoutMs * (isStarting ? START_TIMEOUTS : 1);
    const { child, lines } = this.running ?? (await this.start());
    this.wake = attempt.wake;
    child.process.stdin.write(`${line}\n`);
    const answer = await attempt.waitFor(() => lines.shift() ?? child.ending !== undefined, timeoutMs);
    if (typeof answer === "string") return answer;
    await this.close();
    if (answer) throw new Error(`the adapter ${child.ending}`);
    if (!isStarting) throw new Error(`the adapter was silent for ${timeoutMs / 1000} s`);
    throw new Unreachable(`the adapter wrote no line in ${timeoutMs / 1000} s; it must flush each answer`);
  }

  async close(): Promise<void> {
    await this.running?.child.stop();
    this.running = undefined;
  }

  private async start(): Promise<{ child: ChildProgram; lines: string[] }> {
    const child = await ChildProgram.start(this.command, this.settings.processOptions);
    const lines: string[] = [];
    // Lines are split here because `readline` would also end a line at U+2028.
    let rest = "";
    child.process.stdout.setEncoding("utf8").on("data", (text: string) => {
      const parts = (rest + text).split("\n");
      rest = parts.pop() as string;
      lines.push(...parts);
      this.wake();
    });
    void child.finished.then(() => this.wake());
    this.running = { child, lines };
    return this.running;
  }
}

export function codecSubject(source: Command | Adapter, settings: SubjectSettings): Subject<CodecContext> {
  const program = typeof source === "function" ? undefined : new AdapterProgram(source, settings);
  const exchange = async (attempt: Attempt, line: string): Promise<string> =>
    program?.exchange(attempt, line) ?? toJson(await (source as Adapter)(JSON.parse(line)));
  return {
    cases: codecCases,
    variants: async () => VARIANTS.slice(0, 1),
    close: async () => program?.close(),
    createContext: async (attempt) => ({
      attempt,
      async ask(requirement, request) {
        const line = toJson(request);
        attempt.transcript.line("sent", line);
        const reply = await exchange(attempt, line).catch((error) => {
          if (error instanceof Unreachable || error === attempt.interruption) throw error;
          throw new Violation(requirement, "an answer", `none: ${messageOf(error)}`);
        });
        attempt.transcript.line("received", reply);
        const answer = parseAnswer(reply);
        if (answer.unsupported === true) throw new NotApplicable("the adapter does not support it");
        return answer;
      },
    }),
  };
}

function parseAnswer(line: string): Answer {
  try {
    const answer = JSON.parse(line);
    if (typeof answer === "object" && answer !== null) return answer;
  } catch {
    // The error below is more helpful than the parser's.
  }
  throw new Unreachable(
    `the adapter's answer is not a JSON object: ${quote(line)}; print anything else to standard error`,
  );
}
