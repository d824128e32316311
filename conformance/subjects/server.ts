import type { Target } from "../../sdk/core/url.ts";
import { signOfLife } from "../cases/greeting.ts";
import { CASES } from "../cases/index.ts";
import type { Trial } from "../talk/trial.ts";
import { onVariant, VARIANTS, type Variant, variantOf } from "../variant.ts";
import { Entrance } from "./entrance.ts";
import { Launched, type Starter } from "./launch.ts";
import type { Access, Subject } from "./subject.ts";

export class ServerStage extends Entrance {
  readonly role = "server";
  /** Asks the server to stop, if the runner started it. The next case starts it anew. */
  shutDown: (() => Promise<unknown>) | undefined;
}

/** A server at a URL, or one that the runner starts. */
export class ServerSubject implements Subject<ServerStage> {
  readonly cases = CASES.server;
  readonly signOfLife = signOfLife;
  private readonly source: Target | Starter<void>;
  private readonly access: Access;
  private launched: Launched | undefined;
  private target: Target | undefined;

  constructor(source: Target | Starter<void>, access: Access) {
    this.source = source;
    this.access = access;
  }

  async variants(trial: Trial): Promise<Variant[]> {
    const target = await this.locate(trial);
    const named = variantOf(target);
    return [named, ...VARIANTS.filter((variant) => variant !== named && onVariant(target, variant) !== undefined)];
  }

  async stage(trial: Trial, variant: Variant): Promise<ServerStage> {
    const stage = new ServerStage(trial, variant, await this.locate(trial), this.access);
    if (this.launched !== undefined) stage.shutDown = () => this.restart();
    return stage;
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

  private async locate(trial: Trial): Promise<Target> {
    if ("url" in this.source) return this.source;
    this.launched ??= new Launched(this.source, undefined, this.access.surroundings);
    this.target ??= await this.launched.target(trial);
    return this.target;
  }
}
