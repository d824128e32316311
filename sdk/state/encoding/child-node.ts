import { isContainer } from "../path.ts";
import type { StateNode } from "../tracking/node.ts";

/** Returns the node of a value that `parent` holds, or undefined if the value is not a tracked container. */
export function childNode(parent: StateNode, value: unknown): StateNode | undefined {
  return isContainer(value) ? parent.tracker.find(value) : undefined;
}
