import { spawn } from "node:child_process";
import { basename } from "node:path";
import type { Command } from "commander";
import { MAX_PORT } from "../protocol/message.ts";
import { logToStandardError } from "../sdk/core/log.ts";
import { parseUrl } from "../sdk/core/url.ts";
import { asMisuse } from "./failure.ts";
import { pageOf, runListener } from "./listening.ts";
import { addGreetingFlags, type UpstreamFlags, upstreamOptions, wholeNumber } from "./options.ts";

/** Always the same where it can be, since a browser keeps bookmarks and keys for each port. */
const USUAL_PORT = 7776;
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
      `its port; 0 picks a free one (default: ${USUAL_PORT}, if that is free)`,
      wholeNumber(0, MAX_PORT),
    )
    .option("--no-open", "only print the address")
    .action(run);
}

async function run(url: string | undefined, flags: Flags): Promise<void> {
  const { host, port, name, token } = flags;
  if (url !== undefined) await asMisuse(() => parseUrl(url));
  const { bridge } = await import("../sdk/proxy/bridge.ts");
  const listen = (on: number): ReturnType<typeof bridge> =>
    bridge({ host, port: on, log: logToStandardError("warn") }, upstreamOptions(flags), flags.script);
  let page = "";
  await runListener(
    { host, port: port ?? 0 },
    async () => {
      const listener = await (port === undefined ? listen(USUAL_PORT).catch(() => listen(0)) : listen(port));
      const given = Object.entries({
        bridge: listener.secret,
        url,
        name,
        token,
        script: flags.script && basename(flags.script),
      }).filter(([, value]) => value !== undefined);
      const options = flags.option?.map((pair) => ["option", pair]) ?? [];
      page = `${pageOf(listener.url)}#${new URLSearchParams([...given, ...options] as [string, string][])}`;
      if (flags.open && process.stdout.isTTY) openInBrowser(page);
      return listener;
    },
    undefined,
    () => `Open ${page}`,
  );
}

/** The address is printed anyway, so a machine with no browser is no failure. */
function openInBrowser(page: string): void {
  const [program = "xdg-open", ...args] = OPENERS[process.platform] ?? [];
  spawn(program, [...args, page], { stdio: "ignore", detached: true })
    .on("error", () => {})
    .unref();
}
