// Cases for a client that asks for a list or a room in its greeting. The user's command decides whether it does.
import { Acceptor } from "../carriers/acceptor.ts";
import type { Case } from "../case.ts";
import { QUIET_MS } from "../harness/attempt.ts";
import { check, NotApplicable } from "../harness/outcomes.ts";
import { collect, exchange, sendWithBarrier } from "../harness/replies.ts";
import type { ClientContext } from "../subjects/client.ts";
import { expectOption } from "../subjects/resumable-session.ts";
import { describe } from "../wire/describe.ts";
import { olleh, optionOf } from "../wire/message.ts";
import { breakOff, OPTIONS } from "./client-resume.ts";

const ROOM = "7k2m9x4q1bzc";

export const clientLobbyCases: Case<ClientContext>[] = [
  {
    id: "lobby/not-offered",
    title: "If it asks for a list or a room, it leaves a server that ignores that",
    requirements: ["LOBBY-4"],
    async run(context) {
      const peer = await context.join(olleh());
      const [hello] = peer.received;
      if (hello === undefined || (optionOf(hello, "roomList") ?? optionOf(hello, "roomJoin")) === undefined) {
        throw new NotApplicable("it does not use the lobby", "lobby");
      }
      // The first pong shows that the client has read `olleh`, and the second that it has not begun to close since.
      const answers = async (): Promise<boolean> => (await collect(peer, sendWithBarrier(peer, []))).isComplete;
      if ((await answers()) && !(await peer.closes(QUIET_MS))) await answers();
      const hasLeft = peer.ending !== undefined || peer.received.some(({ name }) => name === "bye");
      check(hasLeft, "LOBBY-4", "a close, since olleh has neither roomList nor roomJoin", "it is still open");
    },
  },
  {
    id: "lobby/reconnect",
    title: "After a break it asks only for the room that it was in",
    requirements: ["LOBBY-10"],
    async run(context) {
      const acceptor = await Acceptor.open(context.attempt, context.variant);
      const peer = await context.open(acceptor);
      const hello = await peer.next(undefined, 2 * QUIET_MS);
      if (hello === undefined || optionOf(hello, "roomJoin") === undefined) {
        throw new NotApplicable("it does not ask for a room by roomJoin");
      }
      if (optionOf(hello, "resume") === undefined)
        throw new NotApplicable("it does not ask for a resume token", "resume");
      const room = optionOf(hello, "room") || ROOM;
      await exchange(peer, "CONN-20", [olleh(...OPTIONS, `room=${room}`, "roomJoin=joined")], []);
      const [, again] = await breakOff(context, { acceptor, peer });
      check(optionOf(again, "roomJoin") === "existing", "LOBBY-10", "roomJoin=existing", describe(again));
      expectOption(again, "room", room, "LOBBY-10");
    },
  },
];
