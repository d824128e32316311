import { invalidArgument } from "../../protocol/errors.ts";
import { excerpt } from "../../protocol/wire-error.ts";
import type { Scene } from "../core/api/scene.ts";

const MAX_NAMED = 20;

/** A client's controls by their names. A server that has restarted has forgotten which are held, and is told again. */
export class ClientControls {
  private readonly scene: Scene;
  private readonly send: (id: number, value: number) => void;
  private readonly held = new Map<string, number>();
  /** Those that the scene had before it started anew, each with the value that waits for its definition. */
  private awaited = new Map<string, number | undefined>();

  constructor(scene: Scene, send: ClientControls["send"]) {
    this.scene = scene;
    this.send = send;
  }

  set(name: string, value: number): void {
    const controls = this.scene.controls();
    const control = controls.find((defined) => defined.name === name);
    if (control === undefined && !this.awaited.has(name)) {
      const names = controls.slice(0, MAX_NAMED).map((defined) => excerpt(defined.name));
      const remedy = names.length === 0 ? "after connecting, await ping() first" : `it has ${names.join(", ")}`;
      throw invalidArgument(`the server has defined no control ${excerpt(name)}; ${remedy}`);
    }
    if (!Number.isInteger(value)) {
      const range = control === undefined ? "" : ` from ${control.min} to ${control.max}`;
      throw invalidArgument(`the control ${excerpt(name)} takes a whole number${range}, not ${value}`);
    }
    if (control === undefined) this.awaited.set(name, value);
    else this.send(control.id, value);
    if (control?.continuous) this.held.set(name, value);
  }

  /** Comes before the scene is cleared. A new player holds nothing. */
  startOver(isResumed: boolean): void {
    const names = this.scene.controls().map(({ name }) => name);
    const values = names.map((name) => [name, isResumed ? this.held.get(name) : undefined] as const);
    // After two breaks in a row, the scene is still empty.
    if (names.length > 0 || !isResumed) this.awaited = new Map(values);
    this.held.clear();
  }

  /** Comes after the scene has taken a `controlDef`. */
  defined(name: string): void {
    const value = this.awaited.get(name);
    if (this.awaited.delete(name) && value !== undefined) this.set(name, value);
  }
}
