import type { Control } from "../../../core/api/scene.ts";
import type { Action } from "../../console/actions.ts";
import type { InputMapper } from "../../console/input-mapper.ts";
import { byId, element } from "../page/dom.ts";
import { layoutOf, StickAxis } from "./stick.ts";

const MAX_BUTTONS = 12;
const REPEAT_MS = 80;

/** Builds the on-screen stick and buttons for a server's controls. viewer.css shows them only on a touch screen. */
export function showTouchControls(
  inputMapper: InputMapper,
  controls: readonly Control[],
  actions: readonly Action[],
): void {
  const { x, y, others } = layoutOf(controls, actions);
  const buttons = others.slice(0, MAX_BUTTONS).map((action) => buttonOf(inputMapper, action));
  const stick = (x ?? y) ? [stickOf(inputMapper, x, y)] : [];
  // Release the old elements first, because a button that is removed under a finger would never be released.
  for (const old of byId("touch").querySelectorAll("button, #stick"))
    old.dispatchEvent(new Event("lostpointercapture"));
  byId("touch").replaceChildren(...stick, element("div", { className: "buttons" }, ...buttons));
}

function whileTouched(target: HTMLElement, start: (event: PointerEvent) => void, end: () => void): HTMLElement {
  target.onpointerdown = (event) => {
    event.preventDefault();
    target.setPointerCapture(event.pointerId);
    start(event);
  };
  target.onlostpointercapture = end;
  target.oncontextmenu = (event) => event.preventDefault();
  return target;
}

function buttonOf(inputMapper: InputMapper, action: Action): HTMLElement {
  const label = `${action.control.slice(action.control.lastIndexOf(".") + 1)} ${action.sign}`.trim();
  const source = `finger ${action.control} ${action.sign}`;
  let repeating: ReturnType<typeof setInterval> | undefined;
  return whileTouched(
    element("button", {}, label),
    () => {
      inputMapper.press(source, action);
      if (action.isStep) repeating ??= setInterval(() => inputMapper.press(source, action), REPEAT_MS);
    },
    () => {
      clearInterval(repeating);
      repeating = undefined;
      inputMapper.release(source);
    },
  );
}

function stickOf(inputMapper: InputMapper, x: Control | undefined, y: Control | undefined): HTMLElement {
  const stick = element("div", { id: "stick" }, "✥");
  const sideways = new StickAxis(inputMapper, "finger x");
  const upwards = new StickAxis(inputMapper, "finger y");
  const push = (right: number, up: number): void => {
    sideways.move(x, right);
    upwards.move(y, up);
  };
  const follow = ({ offsetX, offsetY }: PointerEvent): void =>
    push((3 * offsetX) / stick.clientWidth - 1.5, 1.5 - (3 * offsetY) / stick.clientHeight);
  stick.onpointermove = (event) => {
    if (stick.hasPointerCapture(event.pointerId)) follow(event);
  };
  return whileTouched(stick, follow, () => push(0, 0));
}
