// Watches the memory of the whole process, so that a server can reduce its use before it runs out. The memory that
// connections hold has its own limit, in `MemoryBudget`.
import { constants, type PerformanceEntry, PerformanceObserver } from "node:perf_hooks";
import { getHeapStatistics } from "node:v8";
import type { GameHost } from "../game-host.ts";

/** How often the memory is checked. */
const CHECK_INTERVAL_MS = 1000;
/** How long to wait after a shortage before checking again. */
const COOLDOWN_MS = 10_000;
/**
 * Memory is short when the process uses more than this fraction of the heap's limit, or of the limit that the operating
 * system sets.
 */
const SHORTAGE_SHARE = 0.9;
/** While more than this fraction of the heap's limit is in use, a client's new room has to evict another room. */
const ROOMS_SHARE = 2 / 3;
const MIB = 2 ** 20;

function isShortOfMemory(maxMiB: number): boolean {
  const { used_heap_size: used, heap_size_limit: limit } = getHeapStatistics();
  const allowed = SHORTAGE_SHARE * (process.constrainedMemory() || Number.POSITIVE_INFINITY);
  return used > SHORTAGE_SHARE * limit || process.memoryUsage.rss() > Math.min(allowed, maxMiB * MIB);
}

/** Checks the memory regularly. When it is short, unloads the empty rooms and calls `onLowMemory` in the others. */
export function watchMemory({ context: { clock, limits, log }, roomRegistry, closers }: GameHost): void {
  const check = (): void => {
    const isShort = isShortOfMemory(limits.lowMemoryMiB);
    cancel = clock.after(isShort ? COOLDOWN_MS : CHECK_INTERVAL_MS, check);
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
  let cancel = clock.after(CHECK_INTERVAL_MS, check);
  closers.push(() => cancel());
}

/** Keeps the number of rooms from growing while most of the heap is still in use after a full garbage collection. */
export function watchHeap({ roomRegistry, closers }: GameHost): void {
  const isHigh = (): boolean => {
    const { used_heap_size: used, heap_size_limit: limit } = getHeapStatistics();
    return used > ROOMS_SHARE * limit;
  };
  // Only a measurement just after a full collection counts, because at other times the heap can be mostly garbage.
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
