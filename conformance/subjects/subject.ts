import type { TlsTrust } from "../../sdk/core/url.ts";
import type { Case } from "../case.ts";
import type { Trial } from "../talk/trial.ts";
import type { Variant } from "../variant.ts";
import type { Surroundings } from "./child.ts";

/** What the user has told the runner about getting in. */
export interface Access {
  readonly name: string;
  /** For the greeting, each as `key=value`. */
  readonly options: readonly string[];
  readonly gatherToken: string | undefined;
  readonly tls: TlsTrust | undefined;
  readonly surroundings: Surroundings;
}

/** Something under test, as the run sees it. */
export interface Subject<Stage = unknown> {
  /** The first is the gate: if that fails, no other could pass.  */
  readonly cases: readonly Case<Stage>[];
  /** For one instance that goes through all cases, so that a case can kill it. */
  readonly signOfLife?: Case<Stage>;
  /** The variants that it could speak, the one to test by default first. */
  variants(trial: Trial): Promise<readonly Variant[]>;
  stage(trial: Trial, variant: Variant): Promise<Stage>;
  /** Stops it so that the next case starts it anew, where that is possible. Resolves to why it was gone, if known. */
  restart?(): Promise<string | undefined>;
  close?(): Promise<void>;
}
