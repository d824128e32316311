// Hosts with one flaw each. A flaw is a tap between the host and the runner's stand-in for its program.
import { host } from "../../sdk/index.ts";
import { misreads, streamTap } from "./taps.fixture.ts";

export const tappedHost = (flaw, variant) => ({
  async host(command) {
    const [, port] = /port: (\d+)/.exec(command.at(-1));
    const tap = await streamTap(Number(port), variant, flaw, false);
    const tapped = command.map((word) => word.replace(`port: ${port}`, `port: ${tap.port}`));
    const inner = await host(tapped, { port: 0, log() {} });
    return { url: inner.url, close: () => inner.close().finally(tap.close) };
  },
});

export const hostFlaws = [
  ["ROUTE-30", "delivery/stray-lines", "skips to the next empty line", misreads(/starting up\n.*?\n\n/s, "")],
  ["ROUTE-31", "delivery/text-stays-text", "starts again at any header", misreads("0 0 zstar.score i\n", "")],
];
