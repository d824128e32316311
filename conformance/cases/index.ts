import type { Case } from "../case.ts";
import type { ClientContext } from "../subjects/client.ts";
import type { ServerContext } from "../subjects/server.ts";
import { accountCases } from "./accounts.ts";
import { backlogCases, serverBacklogCases } from "./backlog.ts";
import { binaryCases } from "./binary-forms.ts";
import { clientCallCases, serverCallCases } from "./calls.ts";
import { chatCases } from "./chat.ts";
import { clientOnlyCases, clientSmokeTest } from "./client.ts";
import { clientResumeCases } from "./client-resume.ts";
import { clientStateCases } from "./client-state.ts";
import { closingCases, serverClosingCases, shutdownCase } from "./closing.ts";
import { codecCases } from "./codec.ts";
import { cutShortCases } from "./cut-short.ts";
import { errorCases, openingErrorCases } from "./errors.ts";
import { sessionCases } from "./gathered-link.ts";
import { linkCases } from "./gatherer.ts";
import { greetingCases, serverSmokeTest } from "./greeting.ts";
import { handlingCases, serverHandlingCases } from "./handling.ts";
import { strayLineCases } from "./host-stray-lines.ts";
import { toPlayerCases } from "./host-to-players.ts";
import { hostSmokeTest, toProgramCases } from "./host-to-program.ts";
import { gathererCallCases, hostCallCases, programCallCases } from "./hosted-calls.ts";
import { basePathClientCase, basePathServerCase } from "./http.ts";
import { isolationCases } from "./isolation.ts";
import { leakCases } from "./leaks.ts";
import { limitCases } from "./limits.ts";
import { lobbyCases } from "./lobby.ts";
import { clientLobbyCases } from "./lobby-client.ts";
import { playerCases } from "./players.ts";
import { hostedCases } from "./program.ts";
import { queueCases } from "./queues.ts";
import { readCases, serverReadCases } from "./reads.ts";
import { relayOnlyCases } from "./relay.ts";
import { resumeCases } from "./resume.ts";
import { relayCountCase } from "./resume-counts.ts";
import { sceneCases } from "./scene.ts";
import { stateCases } from "./state.ts";
import { textCases } from "./text-forms.ts";
import { datagramClientCases } from "./udp-client.ts";
import { handshakeCases } from "./udp-handshake.ts";
import { movingCases } from "./udp-moving.ts";
import { receivingCases } from "./udp-receiving.ts";
import { sendingCases } from "./udp-sending.ts";
import { serverUnicodeCases, unicodeCases } from "./unicode.ts";
import { valueCases } from "./values.ts";
import { wearCases } from "./wear.ts";
import { upgradeCases, webSocketCases } from "./websocket.ts";
import { splitCases } from "./writes.ts";

const readingCases = [...valueCases, ...textCases, ...binaryCases, ...splitCases, ...handlingCases, ...errorCases];

const server: Case<ServerContext>[] = [
  serverSmokeTest,
  ...greetingCases,
  ...readingCases,
  ...serverHandlingCases,
  ...openingErrorCases,
  ...cutShortCases,
  ...readCases,
  ...serverReadCases,
  ...limitCases,
  ...chatCases,
  ...unicodeCases,
  ...serverUnicodeCases,
  ...playerCases,
  ...leakCases,
  ...isolationCases,
  ...backlogCases,
  ...serverBacklogCases,
  ...sceneCases,
  ...stateCases,
  ...resumeCases,
  ...queueCases,
  ...serverCallCases,
  ...accountCases,
  ...lobbyCases,
  ...sessionCases,
  ...webSocketCases,
  ...upgradeCases,
  basePathServerCase,
  ...handshakeCases,
  ...movingCases,
  ...receivingCases,
  ...sendingCases,
  ...closingCases,
  ...serverClosingCases,
  // A server that limits the rate of connections may refuse the runner for a while after these, so they come late.
  ...wearCases,
  shutdownCase,
];

const client: Case<ClientContext>[] = [
  clientSmokeTest,
  ...clientOnlyCases,
  basePathClientCase,
  ...readingCases,
  ...readCases,
  ...limitCases,
  ...unicodeCases,
  ...backlogCases,
  ...clientLobbyCases,
  ...clientStateCases,
  ...clientResumeCases,
  ...clientCallCases,
  ...webSocketCases,
  ...datagramClientCases,
  ...receivingCases,
  ...sendingCases,
  ...closingCases,
];

const host = [hostSmokeTest, ...toProgramCases, ...toPlayerCases, ...hostCallCases];

/** The cases of each role, in the order in which they run. The first is the role's smoke test. */
export const CASES = {
  server,
  program: [...hostedCases, ...programCallCases],
  client,
  codec: codecCases,
  host: [...host, ...strayLineCases],
  gatherer: [...host, ...linkCases, ...gathererCallCases],
  relay: [...relayOnlyCases, relayCountCase],
};
