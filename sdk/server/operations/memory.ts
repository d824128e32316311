import { constants, type PerformanceEntry, PerformanceObserver } from "node:perf_hooks";
import { getHeapStatistics } from "node:v8";
import type { GameHost } from "../game-host.ts";

const LOOK_MS = 1000;
const QUIET_MS = 10_000;
const SHARE = 0.9;
const ROOMS_SHARE = 2 / 3;
const MIB = 2 ** 20;

function isShortOfMemory(mostMiB: number): boolean {
  const { used_heap_size: used, heap_size_limit: limit } = getHeapStatistics();
  const allowed = SHARE * (process.constrainedMemory() || Number.POSITIVE_INFINITY);
  return used > SHARE * limit || process.memoryUsage.rss() > Math.min(allowed, mostMiB * MIB);
}

/** While the process is short of memory, unloads the empty rooms and tells the others. */
export function watchMemory({ context: { clock, limits, log }, roomRegistry, closers }: GameHost): void {
  const look = (): void => {
    const isShort = isShortOfMemory(limits.lowMemoryMiB);
    cancel = clock.after(isShort ? QUIET_MS : LOOK_MS, look);
    if (!isShort) return;
    log({
      level: "warn",
      message: `memory is short: the process has ${Math.round(process.memoryUsage.rss() / MIB)} MiB`,
    });
    roomRegistry.unloadIdleRooms();
    for (const room of roomRegistry.rooms.values()) {
      const { onLowMemory } = room.context.game.hooks;
      if (onLowMemory !== undefined) room.run("onLowMemory", onLowMemory, () => onLowMemory(room));
    }
  };
  let cancel = clock.after(LOOK_MS, look);
  closers.push(() => cancel());
}

/** Stops the number of rooms from growing while what survives a full collection takes most of the heap. */
export function watchHeap({ roomRegistry, closers }: GameHost): void {
  const isHigh = (): boolean => {
    const { used_heap_size: used, heap_size_limit: limit } = getHeapStatistics();
    return used > ROOMS_SHARE * limit;
  };
  // Between two collections, the heap is mostly garbage.
  let wasHigh = false;
  const observer = new PerformanceObserver((list) => {
    const kinds = list
      .getEntries()
      .map((entry) => (entry as PerformanceEntry & { detail: { kind: number } }).detail.kind);
    if (kinds.includes(constants.NODE_PERFORMANCE_GC_MAJOR)) wasHigh = isHigh();
  });
  observer.observe({ entryTypes: ["gc"] });
  roomRegistry.isMemoryShort = () => wasHigh && isHigh();
  closers.push(() => observer.disconnect());
}
