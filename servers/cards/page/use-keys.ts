import { useEffect } from "react";

/** Runs the action for a key wherever the focus is. Letters are named in lower case. */
export function useKeys(actions: Partial<Record<string, () => void>>): void {
  useEffect(() => {
    function onKeyDown(event: KeyboardEvent) {
      const action = actions[event.key] ?? actions[event.key.toLowerCase()];
      if (action === undefined || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      action();
    }
    addEventListener("keydown", onKeyDown);
    return () => removeEventListener("keydown", onKeyDown);
  }, [actions]);
}
