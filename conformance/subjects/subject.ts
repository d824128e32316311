import type { TlsTrust } from "../../sdk/core/url.ts";
import type { Case } from "../case.ts";
import type { Attempt } from "../harness/attempt.ts";
import type { Claims } from "../profiles/claims.ts";
import type { Variant } from "../variant.ts";
import type { ProcessOptions } from "./child-program.ts";

/** The user's settings for starting the subject and connecting to it. */
export interface SubjectSettings {
  readonly name: string;
  /** Options for the greeting, each as `key=value`. */
  readonly options: readonly string[];
  /** The profiles that the subject claims. */
  readonly claims: Pick<Claims, "has">;
  readonly gatherToken: string | undefined;
  readonly tls: TlsTrust | undefined;
  readonly processOptions: ProcessOptions;
}

/** The implementation under test, as `TestRun` sees it. The other files in this folder implement it for each role. */
export interface Subject<Context = unknown> {
  /** The cases in order. The first is the smoke test: if it fails, no other case could pass. */
  readonly cases: readonly Case<Context>[];
  /**
   * A quick case that shows whether the subject is still alive. Only a subject whose one instance serves all cases
   * needs it.
   */
  readonly healthCheck?: Case<Context>;
  /** Lists the variants that the subject might offer. The first is tested by default. */
  variants(attempt: Attempt): Promise<readonly Variant[]>;
  createContext(attempt: Attempt, variant: Variant): Promise<Context>;
  /** Stops the subject, if possible, so that the next case starts it again. If it had already exited, this says why. */
  restart?(): Promise<string | undefined>;
  close?(): Promise<void>;
}
