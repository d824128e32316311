import { describe, expect, test } from "vitest";
import { findProgram, start } from "../sdk/sdk.fixture.ts";
import { launch, MAIN, zstar } from "./cli.fixture.ts";

const script = findProgram("script");
const LEFT = "\x1b[?25h\x1b[?1049l";

test("without a terminal, it says so", async () => {
  expect(await zstar(["play", "zstar://127.0.0.1:1/"])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("needs a terminal"),
  });
});

describe.skipIf(script === undefined || process.platform !== "linux")(
  "on a terminal, if script(1) is installed",
  () => {
    async function play(nodeOptions = "") {
      const server = await start({
        name: "g",
        controls: { "generic.fire": { description: "fire" } },
        onControl: (room) => room.send("hudText", 1, "bang"),
      });
      const env = {
        NODE: process.execPath,
        MAIN,
        URL: server.url,
        TERM: "xterm",
        SHELL: "/bin/sh",
        NODE_OPTIONS: nodeOptions,
      };
      const run = `sh -c 'echo "pid $$."; exec "$NODE" "$MAIN" play "$URL"'`;
      const command = `stty cols 80 rows 24; before=$(stty -g); ${run}; echo "status $?"; [ "$before" = "$(stty -g)" ] && echo restored`;
      const terminal = launch(script, ["-qec", command, "/dev/null"], { env });
      let output = "";
      terminal.stdout.on("data", (bytes) => {
        output += bytes;
      });
      await terminal.until("fire");
      return { server, terminal, signal: (name) => process.kill(Number(/pid (\d+)\./.exec(output)[1]), name) };
    }

    test.each([
      ["Ctrl-C", ({ terminal }) => terminal.stdin.write("\x03"), "status 0"],
      ["its menu", ({ terminal }) => terminal.stdin.write("\x1bq"), "status 0"],
      ["a bye", ({ server }) => server.close("closing time"), "The server said bye: closing time"],
      ["an error", ({ server }) => [...server.room().players][0].link.stream.session.fail("refused", "go"), "status 1"],
      ["SIGTERM", ({ signal }) => signal("SIGTERM"), "status 0"],
      ["SIGHUP", ({ signal }) => signal("SIGHUP"), "status 129"],
      ["SIGQUIT", ({ signal }) => signal("SIGQUIT"), "status 131"],
      [
        "a crash",
        ({ signal }) => signal("SIGUSR2"),
        "Error: crash",
        "--import=data:text/javascript,process.on('SIGUSR2',()=>{throw(Error('crash'))})",
      ],
    ])("it plays, and restores the terminal after %s", async (_cause, end, said, nodeOptions) => {
      const playing = await play(nodeOptions);
      playing.terminal.stdin.write(" ");
      await playing.terminal.until("bang");
      await end(playing);
      const afterwards = (await playing.terminal.done).stdout.split(LEFT);
      expect(afterwards).toEqual([expect.any(String), expect.stringContaining(said)]);
      expect(afterwards[1]).toContain("restored");
    });
  },
);
