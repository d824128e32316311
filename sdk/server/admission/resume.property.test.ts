import { expect, test } from "vitest";
import { dice } from "../../state/mutations.fixture.ts";
import { createTestServer } from "../../testing/index.ts";

const upTo = (count) => Array.from({ length: count }, (_, n) => n);
const sorted = (scene) => scene.objects().toSorted((one, other) => one.id - other.id);
const LIMITS = [{}, { playerBudget: 2000 }, { serverBudget: 4000 }];

test.each(upTo(24 * Number(process.env.SCALE ?? 1)))(
  "seed %i: through breaks, stalls and budgets, nothing is lost or repeated and all converges",
  async (seed) => {
    const below = dice(seed);
    const [handled, pings, things] = [[], [], []];
    const isUdp = seed % 4 === 3;
    const server = createTestServer(
      {
        name: "g",
        tickRate: 10,
        messages: { up: "i", down: "is", object: { unreliable: true } },
        state: () => [],
        on: {
          up(room, _player, n) {
            handled.push(n);
            return n % 9 === 0 && new Promise((resolve) => room.after(below(800), resolve));
          },
        },
      },
      { limits: LIMITS[seed % 3] },
    );
    const network = isUdp ? server.createNetwork({ loss: 0.1, delayMs: 30, jitterMs: 30, seed }) : undefined;
    const client = await server.join({ encoding: below(2) ? "text" : "binary", network });
    const room = server.room();
    const [player] = room.players;
    let [up, down, drops] = [0, 0, 0];
    const wait = () => server.advance(below(300));
    const steps = [
      () => client.send("up", up++),
      () => room.send("down", down++, "x".repeat(below(300))),
      () => room.send("object", below(4), 0, [below(100), 0, 0]),
      () => room.send("objectRemove", below(4)),
      () => room.state.splice(below(room.state.length + 1), below(2), { value: below(99) }),
      () => pings.push(((sent) => client.ping().then(() => handled.length >= sent))(up)),
      () => below(3) === 0 && (!isUdp || drops++ === 0) && client.drop(below(1500)),
      () => (below(4) === 0 ? client.stall() : client.unstall()),
      () => (below(2) ? things.push(room.spawn({ mesh: 0 })) : room.despawn(things.splice(below(9), 1)[0])),
      () => things.map((thing) => thing.position.x++),
      () => below(9) === 0 && Object.assign(player, { budget: [Number.POSITIVE_INFINITY, 1500][below(2)] }),
      wait,
      wait,
    ];
    for (const _ of upTo(250)) await steps[below(steps.length)]();
    client.unstall();
    await server.advance(isUdp ? 70_000 : 30_000);

    expect([...room.players]).toEqual([player]);
    expect([handled, client.valuesOf("down").map(([n]) => n)]).toEqual([upTo(up), upTo(down)]);
    expect([sorted(client.scene), client.state]).toEqual([sorted(room.scene), room.state]);
    expect(await Promise.all(pings)).not.toContain(false);
  },
);
