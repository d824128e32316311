// The game that cluster.js serves. Its state changes once in every tick, so every tick causes a write to Redis.
import { defineGame } from "../../dist/sdk/index.js";

export default defineGame({
  name: "counter",
  tickRate: 20,
  state: () => ({ ticks: 0 }),
  onTick: (room) => room.state.ticks++,
});
