import type { GameConsole } from "../../console/game-console.ts";
import type { InputMapper } from "../../console/input-mapper.ts";
import { byId } from "../page/dom.ts";

/** How many degrees the view turns for each pixel that the pointer moves. */
const SENSITIVITY = { locked: 0.12, dragged: 0.25 };
const HINT_MS = 6000;
const FIRE = { control: "generic.fire", value: 1 };

/**
 * Handles the mouse and touch while the player has a walking body. A captured mouse looks around and fires, and a
 * finger drags the view. Call the returned `update` in each frame.
 */
export function listenToPointer(view: HTMLElement, console: GameConsole, inputMapper: InputMapper): { update(): void } {
  const isWalking = (): boolean => console.scene.get("walk", 0, "body") !== undefined;
  const isLocked = (): boolean => document.pointerLockElement === view;
  let hintEndsAt = 0;
  let drag: { readonly id: number; x: number; y: number } | undefined;

  view.addEventListener("pointerdown", ({ pointerId: id, pointerType, button, clientX: x, clientY: y }) => {
    if (!isWalking() || button !== 0) return;
    if (isLocked()) return inputMapper.press("mouse", FIRE);
    drag = { id, x, y };
    // A browser refuses pointer lock for a moment after Escape. Dragging still works, so the refusal is ignored.
    if (pointerType === "mouse") Promise.resolve(view.requestPointerLock()).catch(() => {});
  });
  addEventListener("pointermove", ({ pointerId, movementX, movementY, clientX: x, clientY: y }) => {
    const { walkInput } = console.layers[0];
    if (isLocked()) walkInput.look(SENSITIVITY.locked * movementX, -SENSITIVITY.locked * movementY);
    else if (drag?.id === pointerId) {
      walkInput.look(SENSITIVITY.dragged * (x - drag.x), SENSITIVITY.dragged * (drag.y - y));
      drag.x = x;
      drag.y = y;
    }
  });
  for (const name of ["pointerup", "pointercancel"] as const) {
    addEventListener(name, ({ pointerId }) => {
      if (drag?.id === pointerId) drag = undefined;
      inputMapper.release("mouse");
    });
  }
  document.addEventListener("pointerlockchange", () => inputMapper.release("mouse"));

  return {
    update() {
      const walks = isWalking();
      const needsPointer = !walks || document.querySelector("dialog[open], #trouble:not([hidden])") !== null;
      if (needsPointer && isLocked()) document.exitPointerLock();
      view.classList.toggle("walking", walks);
      const hint = byId("look-hint");
      if (!walks || isLocked()) hintEndsAt = performance.now() + HINT_MS;
      const isShown = walks && !isLocked() && performance.now() < hintEndsAt;
      if (hint.hidden === isShown) hint.hidden = !isShown;
    },
  };
}
