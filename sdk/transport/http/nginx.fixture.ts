// Runs nginx in front of a test's server, with the configuration that docs/operating/http.md shows.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { findProgram, scratchFolder } from "../../sdk.fixture.ts";
import { freePort } from "../../server/persistence/bank.fixture.ts";

/** The path of nginx, or undefined if its tests have to be skipped. Debian puts it outside an ordinary user's PATH. */
export const nginxPath = existsSync("/usr/sbin/nginx") ? "/usr/sbin/nginx" : findProgram("nginx");

const manual = readFileSync(new URL("../../../docs/operating/http.md", import.meta.url), "utf8");
const documentedLocation = /```nginx\n(.*?)```/s.exec(manual)[1];

/**
 * Starts nginx on a free loopback port, and stops it with the test. It passes `path` on to the port `upstream`, and
 * answers all else with 404. With `strips`, it removes `path` from each request. `directives` are added to the location.
 *
 * Returns the `port`, the `origin`, and the game's addresses: `page` for a browser and `url` for a client.
 */
export async function startNginx(upstream, { path = "/play", strips = false, directives = "" } = {}) {
  const folder = scratchFolder();
  const port = await freePort();
  const location = documentedLocation
    .replace("/play/", `${path}/`)
    .replace("7777;", `${upstream}${strips ? "/" : ""}; ${directives}`);
  const temporaryPaths = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((use) => `${use}_temp_path ${use};`);
  writeFileSync(
    join(folder, "nginx.conf"),
    `daemon off;
    master_process off;
    pid nginx.pid;
    events {}
    http {
      access_log off;
      ${temporaryPaths.join("\n")}
      server {
        listen 127.0.0.1:${port};
        location / { return 404; }
        ${location}
      }
    }`,
  );
  const nginx = spawn(nginxPath, ["-p", folder, "-c", "nginx.conf", "-e", "stderr"], { stdio: "pipe" });
  const exited = once(nginx, "close");
  let log = "";
  nginx.stderr.on("data", (text) => (log += text));
  onTestFinished(async () => {
    nginx.kill("SIGKILL");
    await exited;
  });
  // nginx writes this file after it has opened its port.
  const hasStarted = () => existsSync(join(folder, "nginx.pid")) || nginx.exitCode !== null;
  await expect.poll(hasStarted, { timeout: 30_000, interval: 10 }).toBe(true);
  if (nginx.exitCode !== null) throw new Error(`nginx has not started: ${log}`);
  const origin = `http://127.0.0.1:${port}`;
  return { port, origin, page: `${origin}${path}/`, url: `ws://127.0.0.1:${port}${path}/` };
}
