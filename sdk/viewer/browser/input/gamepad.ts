import type { Action, Binding } from "../../console/actions.ts";
import type { GameConsole } from "../../console/game-console.ts";
import type { InputMapper } from "../../console/input-mapper.ts";
import { layoutOf, StickAxis } from "./stick.ts";

/** The names of the buttons, in the order of the Gamepad API's standard mapping. */
const BUTTONS = ["A", "B", "X", "Y", "LB", "RB", "LT", "RT", "Back", "Start", "LS", "RS"].map((name) => `pad ${name}`);
const UP = 12;
const DOWN = 13;
const LEFT = 14;
const RIGHT = 15;
const MENU_BUTTON = "pad Start";
const REPEAT_MS = 80;

/**
 * Polls the first gamepad in each frame. The left stick and the D-pad move the player (see `layoutOf`), and the right
 * stick looks around. The buttons get the remaining actions in order, except for Start, which opens the menu.
 */
export class GamepadInput {
  private readonly console: GameConsole;
  private readonly inputMapper: InputMapper;
  private readonly intercept: (key: string) => boolean;
  private readonly axes: StickAxis[];
  /** The buttons that are down, with the time when each last acted. */
  private readonly down = new Map<string, number>();

  /** `intercept` sees each button before the game does, and returns true to consume it. */
  constructor(console: GameConsole, inputMapper: InputMapper, intercept: (key: string) => boolean) {
    this.console = console;
    this.inputMapper = inputMapper;
    this.intercept = intercept;
    this.axes = ["x", "y", "look", "turn"].map((name) => new StickAxis(inputMapper, `pad ${name}`));
  }

  poll(now: number, isPlaying: boolean): void {
    const pad = navigator.getGamepads?.().find((one) => one !== null);
    const isDown = (index: number): boolean => pad?.buttons[index]?.pressed ?? false;
    const controls = pad && isPlaying ? this.console.scene.controls() : [];
    const { x, y, others } = layoutOf(controls, controls.length === 0 ? [] : this.inputMapper.actions);
    const [sideways = 0, downwards = 0, turn = 0, look = 0] = pad?.axes ?? [];
    this.axes[0]?.move(x, Number(isDown(RIGHT)) - Number(isDown(LEFT)) || sideways);
    this.axes[1]?.move(y, Number(isDown(UP)) - Number(isDown(DOWN)) || -downwards);
    this.axes[2]?.move(
      controls.find((one) => one.name === "generic.turn.y" && one.name !== y?.name),
      -look,
    );
    this.axes[3]?.move(
      controls.find((one) => one.name === "generic.turn.x" && one.name !== x?.name),
      turn,
    );
    for (const [index, key] of BUTTONS.entries()) {
      const actedAt = this.down.get(key);
      if (!isDown(index)) {
        if (this.down.delete(key)) this.inputMapper.release(key);
        continue;
      }
      const binding = isPlaying ? this.bindingOf(key, others) : undefined;
      if (actedAt !== undefined && !(binding?.isStep && now - actedAt >= REPEAT_MS)) continue;
      this.down.set(key, now);
      if (!this.intercept(key === MENU_BUTTON ? "escape" : key) && binding !== undefined)
        this.inputMapper.press(key, binding);
    }
  }

  private bindingOf(key: string, others: readonly Action[]): Binding | undefined {
    const defaultAction = others[BUTTONS.filter((name) => name !== MENU_BUTTON).indexOf(key)];
    return this.console.bindings.get(key) ?? defaultAction;
  }
}
