import type { Message } from "../../../../protocol/message.ts";
import { truncate } from "../../../../protocol/truncate.ts";
import { hudOf, MAX_HUD_CHARACTERS } from "../../console/hud.ts";
import type { Layer } from "../../console/layer.ts";
import { clamp01 } from "../../render/model.ts";
import { byId, element } from "../page/dom.ts";

/** The line height of HUD text. It must match viewer.css. */
const LINE_HEIGHT = 1.25;

const percent = (part = 0): string => `${100 * part}%`;

/** Shows `hudText` and `hudBox` as elements over the canvas. */
export class Hud {
  private readonly root = byId("hud");
  private shown = new Map<Message, HTMLElement>();

  update(layers: readonly Layer[]): void {
    const messages = hudOf(layers);
    const earlier = [...this.shown.keys()];
    if (messages.length === earlier.length && messages.every((message, at) => message === earlier[at])) return;
    this.shown = new Map(messages.map((message) => [message, this.shown.get(message) ?? elementOf(message)]));
    this.root.replaceChildren(...this.shown.values());
  }
}

function elementOf({ name, values }: Message): HTMLElement {
  const [red, green, blue, opacity] = (values.at(-1) as number[]).map(clamp01);
  const color = `rgb(${percent(red)} ${percent(green)} ${percent(blue)})`;
  const made = element("div", {}, name === "hudText" ? truncate(values[1] as string, MAX_HUD_CHARACTERS) : "");
  const [x = 0, y = 0] = values[name === "hudText" ? 2 : 1] as number[];
  Object.assign(made.style, { left: percent(x), top: percent(y), opacity });
  if (name === "hudText") {
    const fontSize = `${(100 * clamp01(values[3] as number)) / LINE_HEIGHT}cqh`;
    Object.assign(made.style, { color, fontSize, translate: `${percent(-x)} ${percent(-y)}` });
  } else {
    const [width, height] = values[2] as number[];
    Object.assign(made.style, { background: color, width: percent(width), height: percent(height) });
  }
  return made;
}
