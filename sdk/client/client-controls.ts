import { invalidArgument } from "../../protocol/errors.ts";
import { excerpt } from "../../protocol/wire-error.ts";
import type { Scene } from "../core/api/scene.ts";

/** How many of the defined controls an error message lists. */
const MAX_NAMED = 20;

/**
 * Implements `client.control`, which sets a control by its name. It also remembers which controls are held down. A
 * server that restarts forgets the held values, so each value is sent again when the server defines its control again.
 */
export class ClientControls {
  private readonly scene: Scene;
  private readonly send: (id: number, value: number) => void;
  /** The last value sent for each continuous control. */
  private readonly held = new Map<string, number>();
  /** The controls that existed before the scene was reset, each with the value to send once it is defined again. */
  private awaitingDefinition = new Map<string, number | undefined>();

  constructor(scene: Scene, send: ClientControls["send"]) {
    this.scene = scene;
    this.send = send;
  }

  set(name: string, value: number): void {
    const controls = this.scene.controls();
    const control = controls.find((defined) => defined.name === name);
    if (control === undefined && !this.awaitingDefinition.has(name)) {
      const names = controls.slice(0, MAX_NAMED).map((defined) => excerpt(defined.name));
      const remedy = names.length === 0 ? "after connecting, await ping() first" : `it has ${names.join(", ")}`;
      throw invalidArgument(`the server has defined no control ${excerpt(name)}; ${remedy}`);
    }
    if (!Number.isInteger(value)) {
      const range = control === undefined ? "" : ` from ${control.min} to ${control.max}`;
      throw invalidArgument(`the control ${excerpt(name)} takes a whole number${range}, not ${value}`);
    }
    if (control === undefined) this.awaitingDefinition.set(name, value);
    else this.send(control.id, value);
    if (control?.continuous) this.held.set(name, value);
  }

  /** Must be called before the scene is cleared. Held values carry over only if the client is still the same player. */
  beforeSceneReset(isResumed: boolean): void {
    const names = this.scene.controls().map(({ name }) => name);
    const values = names.map((name) => [name, isResumed ? this.held.get(name) : undefined] as const);
    // After two breaks in a row the scene can still be empty. The list from the first break is then kept.
    if (names.length > 0 || !isResumed) this.awaitingDefinition = new Map(values);
    this.held.clear();
  }

  /** Must be called after a `controlDef` has been applied to the scene. */
  onDefined(name: string): void {
    const value = this.awaitingDefinition.get(name);
    if (this.awaitingDefinition.delete(name) && value !== undefined) this.set(name, value);
  }
}
