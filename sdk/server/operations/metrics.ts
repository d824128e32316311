// The Prometheus metrics of a server.
import { Counter, collectDefaultMetrics, Gauge, Histogram, Registry } from "prom-client";
import type { Carrier } from "../../connection/carriers/carrier.ts";
import { WrappedCarrier } from "../../connection/carriers/wrapped-carrier.ts";
import type { GameHost } from "../game-host.ts";
import type { LiveRoom } from "../rooms/live-room.ts";

/** The upper bounds of the histograms' buckets, in seconds. */
const BUCKETS = [0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1];

type Traffic = Record<"in" | "out", number>;

/** Wraps a carrier, and counts the bytes that pass through it in each direction. */
class CountingCarrier extends WrappedCarrier {
  private readonly traffic: Traffic;

  constructor(inner: Carrier, traffic: Traffic) {
    super(inner);
    this.traffic = traffic;
  }

  override write(bytes: Uint8Array): boolean {
    this.traffic.out += bytes.length;
    return super.write(bytes);
  }

  override onData(bytes: Uint8Array): void {
    this.traffic.in += bytes.length;
    super.onData(bytes);
  }

  override onUnreliable(bytes: Uint8Array): void {
    this.traffic.in += bytes.length;
    super.onUnreliable(bytes);
  }

  protected override forwardUnreliable(message: Uint8Array): void {
    this.traffic.out += message.length;
    super.forwardUnreliable(message);
  }
}

/**
 * Starts measuring a server, and sets `host.metrics`, from which the HTTP endpoint reads. `token` protects that
 * endpoint.
 */
export function measure(host: GameHost, token: string | undefined): void {
  const { context, roomRegistry, registry } = host;
  const register = new Registry();
  const registers = [register];
  const gauge = (name: string, help: string, read: () => number): Gauge =>
    new Gauge({
      name: `zstar_${name}`,
      help,
      registers,
      collect() {
        this.set(read());
      },
    });
  const counter = (name: string, help: string, label: string, counts: Readonly<Record<string, number>>): Counter =>
    new Counter({
      name: `zstar_${name}_total`,
      help,
      registers,
      labelNames: [label],
      collect() {
        this.reset();
        for (const [value, count] of Object.entries(counts)) this.labels(value).inc(count);
      },
    });
  const timer = (name: string, help: string): ((milliseconds: number) => void) => {
    const histogram = new Histogram({ name: `zstar_${name}_seconds`, help, registers, buckets: BUCKETS });
    return (milliseconds) => histogram.observe(milliseconds / 1000);
  };
  const overRooms = (read: (room: LiveRoom) => number) => (): number =>
    [...roomRegistry.rooms.values()].reduce((sum, room) => sum + read(room), 0);

  const traffic: Traffic = { in: 0, out: 0 };
  host.wrappers.unshift((carrier, info) => [new CountingCarrier(carrier, traffic), info]);
  gauge("players", "Players in this node's rooms, with those who are away.", () => host.players);
  gauge("connections", "Open connections.", () => registry.admitted);
  gauge("rooms", "Rooms in memory.", () => roomRegistry.rooms.size);
  gauge(
    "queued_bytes",
    "Bytes that wait for slow players or for budgets.",
    overRooms(({ players }) => [...players].reduce((sum, { link }) => sum + link.queuedBytes, 0)),
  );
  gauge(
    "buffer_bytes",
    "The memory that clients hold, which limits.bufferBytes bounds.",
    () => context.memory.usedBytes,
  );
  gauge(
    "queued_transactions",
    "Transactions that wait for a named object or for the store.",
    overRooms(({ jobs: runner }) => runner.waiting),
  );
  gauge(
    "failing_rooms",
    "Rooms in which a tick, a timer, a task or a sweep keeps failing.",
    overRooms(({ failures }) => Number(failures.isFailing)),
  );
  gauge("healthy", "1 while /health answers 200.", () => Number(host.trouble === undefined));
  counter("bytes", "Bytes of messages.", "direction", traffic);
  counter("transactions", "Transactions, by how they ended.", "outcome", context.transactions.counts);
  counter("failures", "Failures of ticks, timers, tasks, sweeps and onError.", "what", context.meter.failures);
  context.meter.onTick = timer("tick", "How long a room's tick takes.");
  if (context.groupCommit !== undefined)
    context.groupCommit.onCommit = timer("commit", "How long a batch takes to become durable.");
  collectDefaultMetrics({ register });
  host.metrics = { read: () => register.metrics(), token };
}
