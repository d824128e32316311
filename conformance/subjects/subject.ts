import type { TlsTrust } from "../../sdk/core/url.ts";
import type { Case } from "../case.ts";
import type { Attempt } from "../harness/attempt.ts";
import type { Variant } from "../variant.ts";
import type { ProcessOptions } from "./child-program.ts";

/** What the user has told the runner about getting in. */
export interface SubjectSettings {
  readonly name: string;
  /** For the greeting, each as `key=value`. */
  readonly options: readonly string[];
  readonly gatherToken: string | undefined;
  readonly tls: TlsTrust | undefined;
  readonly processOptions: ProcessOptions;
}

/** Something under test, as the run sees it. */
export interface Subject<Context = unknown> {
  /** The first is the gate: if that fails, no other could pass.  */
  readonly cases: readonly Case<Context>[];
  /** For one instance that goes through all cases, so that a case can kill it. */
  readonly healthCheck?: Case<Context>;
  /** The variants that it could speak, the one to test by default first. */
  variants(attempt: Attempt): Promise<readonly Variant[]>;
  createContext(attempt: Attempt, variant: Variant): Promise<Context>;
  /** Stops it so that the next case starts it anew, where that is possible. Resolves to why it was gone, if known. */
  restart?(): Promise<string | undefined>;
  close?(): Promise<void>;
}
