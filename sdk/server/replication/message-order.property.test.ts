// Random programs change a room and send messages in every way that a game can. Each message says which changes came
// before it, and each client checks on its arrival that it has them.
import { expect, test } from "vitest";
import type { Player, Room } from "../../core/api/room.ts";
import type { Thing } from "../../core/api/thing.ts";
import { seededRandom } from "../../core/random.ts";
import { field } from "../../state/shape.ts";
import { createTestServer, type TestClient } from "../../testing/test-server.ts";
import { defineGame } from "../define-game.ts";

const messages = { "g.act": "", "g.async": "", "g.mark": "s" } as const;
const state = () => ({ open: 0, padding: "", serial: 0, own: { secret: 0 } });
type State = ReturnType<typeof state>;
type GameRoom = Room<State, typeof messages>;

/** What a message says about the room at the time when it was sent. All the numbers only grow. */
interface Mark {
  readonly serial: number;
  readonly open: number;
  readonly secret: number;
  readonly things: [id: number, x: number][];
}

interface Setting {
  readonly hasTick?: boolean;
  readonly durable?: boolean;
  readonly playerBudget?: number;
  readonly hasViews?: boolean;
}

async function play(seed: number, { hasTick, durable, playerBudget, hasViews }: Setting): Promise<void> {
  const random = seededRandom(seed);
  const below = (limit: number): number => Math.floor(random() * limit);
  const pick = <T>(items: readonly T[]): T => items[below(items.length)] as T;
  // A store does not keep things, so a server that restarts has none here.
  const things: Thing[] = [];
  let teamThing: Thing | undefined;
  /** The serial numbers of the messages that each player has been sent. */
  const sent = new Map<number, number[]>();

  function markOf({ state }: GameRoom, recipients: Iterable<Player<typeof messages>>): string {
    const serial = ++state.serial;
    for (const { id, hasLeft } of recipients) if (!hasLeft) sent.set(id, [...(sent.get(id) ?? []), serial]);
    const places = things.map(({ id, position }): [number, number] => [id, position.x]);
    return JSON.stringify({ serial, open: state.open, secret: state.own.secret, things: places } satisfies Mark);
  }

  function act(room: GameRoom): void {
    const team = room.channel("team");
    const someone = (): Player<typeof messages> | undefined => pick([...room.players]);
    const steps = [
      () => room.state.open++,
      () => room.state.own.secret++,
      () => Object.assign(room.state, { padding: String(below(10)).repeat(playerBudget ? 20 : 9000) }),
      () => durable || things.length > 3 || things.push(room.spawn()),
      () => things.length === 0 || pick(things).position.x++,
      () => room.send("g.mark", markOf(room, room.players)),
      () => room.chat(markOf(room, room.players)),
      () => team.send("g.mark", markOf(room, team.players)),
      (player = someone()) => player?.send("g.mark", markOf(room, [player])),
      (player = someone()) => player && team.add(player),
      (player = someone()) => player && team.remove(player),
      () => {
        if (durable) return;
        teamThing ??= team.spawn();
        teamThing.position.x++;
        if (below(3) === 0) teamThing.scale.x++;
      },
    ];
    for (let count = below(6); count >= 0; count--) pick(steps)();
  }

  const game = defineGame({
    name: "g",
    messages,
    state,
    shape: hasViews ? { own: field.visibleTo(() => true) } : {},
    onJoin: act,
    onTick: hasTick ? (room) => below(4) === 0 && act(room) : undefined,
    on: {
      "g.act": act,
      async "g.async"(room) {
        await room.transaction(() => act(room));
      },
    },
  });
  const server = createTestServer(game, {
    durable,
    limits: { queueBytes: 400_000, ...(playerBudget && { playerBudget }) },
  });
  const faults: string[] = [];
  const clients: TestClient<State, typeof messages>[] = [];

  function check(client: TestClient<State, typeof messages>, what: string, mark: Mark): void {
    const lacks = (part: string): number => faults.push(`${what} ${mark.serial} overtook ${part}`);
    if (client.state.open < mark.open || client.state.serial < mark.serial) lacks("the public state");
    if ((client.state.own?.secret ?? -1) < mark.secret) lacks("the private state");
    for (const [id, x] of mark.things) if ((client.scene.object(id)?.position[0] ?? -1) < x) lacks(`thing ${id}`);
  }

  async function join(): Promise<void> {
    const client = await server.join({ encoding: pick(["text", "binary"] as const) });
    clients.push(client);
    client.on("g.mark", (text) => check(client, "message", JSON.parse(text)));
    client.on("chatMSG", (text) => check(client, "chat", JSON.parse(text)));
  }

  async function calmDown(): Promise<void> {
    for (const client of clients) client.unstall();
    await server.advance(3000);
  }

  for (let count = 0; count < 3; count++) await join();
  for (let step = 0; step < 80; step++) {
    const client = pick(clients);
    const kind = below(20);
    if (kind < 6) client.send("g.act");
    else if (kind < 8) client.send("g.async");
    else if (kind < 10 && !durable) act(server.room());
    else if (kind < 12) await server.advance(below(120));
    else if (kind < 14) await Promise.resolve();
    else if (kind < 16) await server.settle();
    else if (kind === 16 && !playerBudget) client.stall();
    else if (kind === 17) client.unstall();
    else if (kind === 18 && !client.away) client.drop(below(300));
    else if (kind === 19 && durable && below(2) === 0) {
      await calmDown();
      client.drop(100);
      await server.room().transaction(() => act(server.room()));
      await server.restart();
      await calmDown();
    }
  }
  await calmDown();

  const room = server.room();
  for (const client of teamThing === undefined ? [] : clients) {
    const isMember = [...room.channel("team").players].some(({ id }) => id === client.player.id);
    const shown = client.scene.object(teamThing?.id ?? 0);
    const expected = isMember ? [teamThing?.position.x, teamThing?.scale.x] : [undefined, undefined];
    expect([shown?.position[0], shown?.scale[0]], `seed ${seed}`).toEqual(expected);
  }

  // The players are sent away while one of them reads slowly.
  if (!playerBudget) clients[0]?.stall();
  for (let step = 0; step < 30; step++) await room.transaction(() => act(room)).then(() => server.advance(5));
  let last: Mark | undefined;
  const end = (): void => {
    act(room);
    last = JSON.parse(markOf(room, []));
    if (below(2) === 0) room.close("over");
    else for (const player of room.players) player.kick("over");
  };
  if (below(2) === 0) end();
  else await room.transaction(end);
  await calmDown();
  for (const client of clients) {
    expect(await client.closed, `seed ${seed}`).toMatchObject({ reason: "over" });
    check(client, "the kick", last as Mark);
    const marks = client.received.filter(({ name }) => name === "g.mark" || name === "chatMSG");
    const serials = marks.map(({ values }) => JSON.parse(values[0] as string).serial);
    expect(serials, `seed ${seed}`).toEqual(sent.get(client.player.id as number) ?? []);
  }
  expect(faults, `seed ${seed}`).toEqual([]);
  await server.close();
}

const SETTINGS: [string, Setting][] = [
  ["with no tick", {}],
  ["with a tick", { hasTick: true }],
  ["with views", { hasTick: true, hasViews: true }],
  ["with a store and crashes", { durable: true, hasViews: true }],
  ["under a budget that is enough", { hasTick: true, hasViews: true, playerBudget: 50_000 }],
];

for (const [name, setting] of SETTINGS) {
  test(`no message or kick overtakes a change, ${name}`, { tags: ["slow"] }, async () => {
    for (let seed = 1; seed <= 8; seed++) await play(seed, setting);
  });
}
