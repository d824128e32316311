// Lists every deliberately broken implementation together with its correct original, for proof.test.ts.
import { connect, joinOrCreate, proxy, serve } from "../../sdk/index.ts";
import { accountFlaws, accountGame, takeoverFlaws } from "./accounts.fixture.ts";
import { sdkAdapter } from "./adapter.fixture.ts";
import {
  callClientFlaws,
  callGathererFlaws,
  callProgramFlaws,
  callServerFlaws,
  refusingProgram,
} from "./calls.fixture.ts";
import { crowdFlaws, loadFlaws } from "./crowds.fixture.ts";
import { datagramClientFlaws, datagramServerFlaws } from "./datagrams.fixture.ts";
import { hostFlaws, tappedHost } from "./hosts.fixture.ts";
import { LOBBY_TOKEN, listedGame, lobbyClientFlaws, lobbyServerFlaws } from "./lobby.fixture.ts";
import { clientFlaws, codecFlaws, gathererFlaws, programFlaws, programWith, relayFlaws } from "./others.fixture.ts";
import { queueFlaws, queueingGame } from "./queues.fixture.ts";
import { drawingGame, sceneFlaws } from "./scene.fixture.ts";
import { streamFlaws } from "./servers.fixture.ts";
import { sessionClientFlaws, sessionServerFlaws, statefulGame } from "./sessions.fixture.ts";
import { tapFor } from "./taps.fixture.ts";

const QUIET = { port: 0, log() {} };
const portOf = (url) => Number(new URL(url).port);
const through = (url, tap) => url.replace(/:\d+/, `:${tap.port}`);

/** The taps close last, so that the subject's final messages still pass through them. */
const running = (url, inner, ...taps) => ({
  url,
  async close() {
    await Promise.race([inner.close(), new Promise((resolve) => setTimeout(resolve, 500))]);
    for (const tap of taps) tap.close();
  },
});

export const tappedServer = (flaw, variant, game = { name: "lobby" }) => ({
  async server() {
    const inner = await serve(game, { ...QUIET, gatherToken: "secret" });
    const tap = await tapFor(variant)(inner.port, variant, flaw);
    return running(through(inner.url, tap) + (variant.endsWith("websocket") ? "cellar" : ""), inner, tap);
  },
});

const tappedClient = (flaw, variant, enter = connect) => ({
  client:
    flaw?.start ??
    (async (url) => {
      // The cases about other ports and TLS use no tap, because their flaws replace the whole client.
      if (!/^zstar(\+udp|\+bin)?:\/\/127\.0\.0\.1:/.test(url)) return connect(url);
      const tap = await tapFor(variant)(portOf(url), variant, flaw, false);
      const leaving = new AbortController();
      const client = enter(through(url, tap), { signal: leaving.signal });
      client.catch(() => {});
      const close = async () => {
        leaving.abort();
        const connected = await client.catch(() => {});
        await connected?.close();
      };
      return running(url, { close }, tap);
    }),
});

const tappedProxy = (role) => (flaw, variant) => ({
  async [role](url) {
    const behind = await tapFor("text/stream")(portOf(url), "text/stream", flaw?.link, false);
    const inner = await proxy(through(url, behind), {
      ...QUIET,
      gather: role === "gatherer" ? {} : undefined,
      ...flaw?.options,
    });
    const before = await tapFor(variant)(inner.port, variant, flaw?.player);
    return running(through(inner.url, before), inner, behind, before);
  },
});

const family = (role, make, flaws, usual = "text/stream") =>
  flaws.map(([requirement, id, description, flaw, variant = usual]) => ({
    role,
    requirement,
    id,
    description,
    options: { variants: role === "codec" ? [] : [variant], gatherToken: "secret" },
    subject: make(flaw, variant),
    correct: make(undefined, variant),
    original: role === "codec" ? role : `${role} ${variant}`,
  }));

/** The flaws of a server with a game of its own, which the runner greets with this token. */
const gameFamily = (game, flaws, token) =>
  family("server", (flaw, variant) => tappedServer(flaw, variant, game), flaws).map((one) => ({
    ...one,
    options: { ...one.options, token },
    original: `${one.original}, with ${game.name} and ${token ? "a token" : "no token"}`,
  }));

export const broken = [
  ...family("server", tappedServer, datagramServerFlaws, "text/datagram"),
  ...family("server", tappedServer, [...streamFlaws, ...crowdFlaws]),
  ...family("server", tappedServer, loadFlaws).map((one) => ({
    ...one,
    options: { ...one.options, timeoutMs: 60_000 },
  })),
  ...family("server", (flaw, variant) => tappedServer(flaw, variant, statefulGame), sessionServerFlaws).map((one) => ({
    ...one,
    original: `${one.original}, with state`,
  })),
  ...family("server", (flaw, variant) => tappedServer(flaw, variant, queueingGame), queueFlaws).map((one) => ({
    ...one,
    original: `${one.original}, with a queue`,
  })),
  ...gameFamily(drawingGame, sceneFlaws).map((one) => ({ ...one, options: { ...one.options, profiles: ["scene"] } })),
  ...gameFamily(accountGame, takeoverFlaws),
  ...gameFamily(accountGame, accountFlaws, "ada"),
  ...gameFamily(listedGame, lobbyServerFlaws, LOBBY_TOKEN),
  ...family("client", (flaw, variant) => tappedClient(flaw, variant, joinOrCreate), lobbyClientFlaws).map((one) => ({
    ...one,
    original: `${one.original}, with the lobby`,
  })),
  ...family("client", tappedClient, datagramClientFlaws, "text/datagram"),
  ...family("client", tappedClient, [...clientFlaws, ...sessionClientFlaws]),
  ...family("program", (command) => ({ program: command ?? programWith() }), programFlaws),
  ...family("codec", (adapter) => ({ codec: adapter ?? sdkAdapter }), codecFlaws),
  ...family("gatherer", tappedProxy("gatherer"), gathererFlaws),
  ...family("server", tappedServer, callServerFlaws),
  ...family("client", tappedClient, callClientFlaws),
  ...family("program", (command) => ({ program: command ?? refusingProgram() }), callProgramFlaws).map((one) => ({
    ...one,
    original: `${one.original}, with calls`,
  })),
  ...family("gatherer", tappedProxy("gatherer"), callGathererFlaws),
  ...family("host", tappedHost, hostFlaws),
  ...family("relay", tappedProxy("relay"), relayFlaws),
];
