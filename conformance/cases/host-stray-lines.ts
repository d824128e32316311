// Cases for what a host does with lines of its program's output that belong to no message. They do not apply to a
// gathering proxy, whose link is a connection.
import type { Case } from "../case.ts";
import type { IntermediaryContext } from "../subjects/intermediary.ts";
import { chat } from "../wire/message.ts";
import { expectPassed } from "./passed.ts";

const STRAY_LINES = [
  "starting up\n",
  'Traceback (most recent call last):\n  File "game.py", line 7, in <module>\n\nKeyError: 3\n',
  "3 4 ready\n",
  "2 0 players connected\n",
  "0 0 hudText is\n1\n",
];

/** Faulty messages, each with a line that a player could have typed. */
const FAULTY_MESSAGES = [
  "0 0 zstar.score i\n0 0 zstar.forged\n\n",
  "0 0 chatMSG si\n0 0 zstar.forged s\nnone\n\n",
  "0 0 chatMSG si\nnote\n0 0 primary s\nzstar://example.org/\n\n",
];

export const strayLineCases: Case<IntermediaryContext>[] = [
  {
    id: "delivery/stray-lines",
    title: "The message after a stray line of the program is delivered",
    requirements: ["ROUTE-30"],
    async run(context) {
      const host = await context.gather();
      const ada = await host.addPlayer();
      for (const stray of STRAY_LINES) {
        host.program.send(stray, chat("first"), chat("second"));
        const where = `at the player, after ${JSON.stringify(stray)}`;
        expectPassed("ROUTE-30", await host.toPlayer(ada, "ROUTE-30"), [chat("first"), chat("second")], where);
      }
    },
  },
  {
    id: "delivery/text-stays-text",
    title: "A value that looks like a header does not become a message, even in a faulty message",
    requirements: ["ROUTE-31"],
    async run(context) {
      const host = await context.gather();
      const ada = await host.addPlayer();
      host.program.send(...FAULTY_MESSAGES, chat("0 0 zstar.forged i"));
      expectPassed("ROUTE-31", await host.toPlayer(ada, "ROUTE-31"), [chat("0 0 zstar.forged i")], "at the player");
    },
  },
];
