import type { Target } from "../../sdk/core/url.ts";
import { healthCheck } from "../cases/greeting.ts";
import { CASES } from "../cases/index.ts";
import type { Attempt } from "../harness/attempt.ts";
import { onVariant, VARIANTS, type Variant, variantOf } from "../variant.ts";
import { Connector } from "./connector.ts";
import { LaunchedSubject, type Starter } from "./launch.ts";
import type { Subject, SubjectSettings } from "./subject.ts";

/** The context of a server's cases, through which they connect to it. */
export class ServerContext extends Connector {
  readonly role = "server";
  /** Stops the server, which the next case starts again. It is undefined unless the runner started the server. */
  shutDown: (() => Promise<unknown>) | undefined;
}

/** A server as the subject, either at a URL or started by the runner. One instance serves all cases. */
export class ServerSubject implements Subject<ServerContext> {
  readonly cases = CASES.server;
  readonly healthCheck = healthCheck;
  private readonly source: Target | Starter<void>;
  private readonly settings: SubjectSettings;
  private launched: LaunchedSubject | undefined;
  private target: Target | undefined;

  constructor(source: Target | Starter<void>, settings: SubjectSettings) {
    this.source = source;
    this.settings = settings;
  }

  async variants(attempt: Attempt): Promise<Variant[]> {
    const target = await this.locate(attempt);
    const named = variantOf(target);
    return [named, ...VARIANTS.filter((variant) => variant !== named && onVariant(target, variant) !== undefined)];
  }

  async createContext(attempt: Attempt, variant: Variant): Promise<ServerContext> {
    const context = new ServerContext(attempt, variant, await this.locate(attempt), this.settings);
    if (this.launched !== undefined) context.shutDown = () => this.restart();
    return context;
  }

  async restart(): Promise<string | undefined> {
    const { launched } = this;
    const ending = launched?.ending;
    this.launched = undefined;
    this.target = undefined;
    await launched?.stop();
    return ending;
  }

  async close(): Promise<void> {
    await this.restart();
  }

  private async locate(attempt: Attempt): Promise<Target> {
    if ("url" in this.source) return this.source;
    this.launched ??= new LaunchedSubject(this.source, undefined, this.settings.processOptions);
    this.target ??= await this.launched.target(attempt);
    return this.target;
  }
}
