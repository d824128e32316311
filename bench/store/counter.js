import { defineGame } from "../../dist/sdk/index.js";

export default defineGame({
  name: "counter",
  tickRate: 20,
  state: () => ({ ticks: 0 }),
  onTick: (room) => room.state.ticks++,
});
