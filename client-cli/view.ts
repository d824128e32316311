// `zstar view` plays a server in the browser. A browser cannot open TCP or UDP connections, so this command runs a
// local bridge (sdk/proxy/bridge.ts), which serves the viewer and relays its WebSocket to the server.
import { spawn } from "node:child_process";
import { basename } from "node:path";
import type { Command } from "commander";
import { MAX_PORT } from "../protocol/message.ts";
import { logToStandardError } from "../sdk/core/log.ts";
import { parseUrl } from "../sdk/core/url.ts";
import { checkUsage } from "./failure.ts";
import { runListener, viewerUrlOf } from "./listening.ts";
import { addGreetingFlags, type UpstreamFlags, upstreamOptions, wholeNumber } from "./options.ts";

/** The viewer uses this port whenever it is free, because a browser stores bookmarks and key bindings for each port. */
const PREFERRED_PORT = 7776;
/** The command that opens a URL in the browser, for each platform that does not use `xdg-open`. */
const OPENERS: Partial<Record<NodeJS.Platform, string[]>> = {
  darwin: ["open"],
  win32: ["rundll32", "url.dll,FileProtocolHandler"],
};

interface Flags extends UpstreamFlags {
  host: string;
  port?: number;
  name?: string;
  token?: string;
  option?: string[];
  script?: string;
  open: boolean;
}

export function addView(program: Command): void {
  const command = program
    .command("view")
    .summary("play any server in the browser")
    .description("Open a server in the browser, over any carrier. It runs until SIGINT or SIGTERM.")
    .argument("[url]", "the server; without one, --script, !walkdemo or !primary starts something")
    .option("--script <file>", "run this JavaScript in the viewer's sandbox; reloading the page reads it again");
  addGreetingFlags(command)
    .option("--ca <file>", "trust this certificate, in PEM, over TLS")
    .option("--insecure", "do not check the server's certificate")
    .option("--host <address>", "the address to serve the viewer on", "127.0.0.1")
    .option(
      "--port <port>",
      `its port; 0 picks a free one (default: ${PREFERRED_PORT}, if that is free)`,
      wholeNumber(0, MAX_PORT),
    )
    .option("--no-open", "only print the address")
    .action(run);
}

async function run(url: string | undefined, flags: Flags): Promise<void> {
  const { host, port, name, token } = flags;
  if (url !== undefined) await checkUsage(() => parseUrl(url));
  const { bridge } = await import("../sdk/proxy/bridge.ts");
  const listen = (listenPort: number): ReturnType<typeof bridge> =>
    bridge({ host, port: listenPort, log: logToStandardError("warn") }, upstreamOptions(flags), flags.script);
  let page = "";
  await runListener(
    { host, port: port ?? 0 },
    async () => {
      const listener = await (port === undefined ? listen(PREFERRED_PORT).catch(() => listen(0)) : listen(port));
      const parameters = Object.entries({
        bridge: listener.secret,
        url,
        name,
        token,
        script: flags.script && basename(flags.script),
      }).filter(([, value]) => value !== undefined);
      const options = flags.option?.map((pair) => ["option", pair]) ?? [];
      page = `${viewerUrlOf(listener.url)}#${new URLSearchParams([...parameters, ...options] as [string, string][])}`;
      if (flags.open && process.stdout.isTTY) openInBrowser(page);
      return listener;
    },
    undefined,
    () => `Open ${page}`,
  );
}

/** Tries to open the URL in a browser. A failure is ignored, because the command also prints the URL. */
function openInBrowser(page: string): void {
  const [program = "xdg-open", ...args] = OPENERS[process.platform] ?? [];
  spawn(program, [...args, page], { stdio: "ignore", detached: true })
    .on("error", () => {})
    .unref();
}
