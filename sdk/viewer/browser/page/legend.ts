import type { Control } from "../../../core/api/scene.ts";
import type { Action } from "../../console/actions.ts";
import { legendOf } from "../../console/legend.ts";
import { byId, element } from "./dom.ts";

/** Fills the page's legend, which tells the player what each key does. */
export function showLegend(controls: readonly Control[], actions: readonly Action[]): void {
  const entries = [...legendOf(controls, actions), { keys: ["Enter"], text: "chat" }, { keys: ["Esc"], text: "menu" }];
  byId("legend").replaceChildren(
    ...entries.map(({ keys, text }) => element("span", {}, ...keys.map((key) => element("kbd", {}, key)), text)),
  );
}
