// Compiles enet-driver.c for the UDP benchmark.
import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync } from "node:fs";
import { fileURLToPath } from "node:url";

const FOLDER = fileURLToPath(new URL("../../.cache/enet/", import.meta.url));
const SOURCE = fileURLToPath(new URL("enet-driver.c", import.meta.url));

/**
 * A script that downloads Debian's ENet packages and unpacks them in FOLDER. It keeps its own package lists there, so
 * it needs no root and changes nothing else on the machine.
 */
const FETCH = `mkdir -p lists/partial &&
  apt-get -qq -o Dir::State::Lists="$PWD/lists" -o Dir::Cache="$PWD" update &&
  apt-get -qq -o Dir::State::Lists="$PWD/lists" -o Dir::Cache="$PWD" download libenet-dev libenet7 &&
  dpkg -x libenet-dev_*.deb . && dpkg -x libenet7_*.deb . && rm -r lists *.deb`;

const succeeds = (/** @type {string} */ script) =>
  spawnSync("sh", ["-c", script, "sh", SOURCE], { cwd: FOLDER, stdio: ["ignore", 2, 2] }).status === 0;

/**
 * Builds the driver and returns its path. The build uses the system's ENet if that is installed, and otherwise
 * downloads it.
 */
export function buildEnetDriver() {
  mkdirSync(FOLDER, { recursive: true });
  const isBuilt =
    succeeds('cc -O2 -o driver "$1" -lenet 2> /dev/null') ||
    ((existsSync(`${FOLDER}usr`) || succeeds(FETCH)) &&
      succeeds('cc -O2 -o driver "$1" -I usr/include usr/lib/*/libenet.so -Wl,-rpath,"$(echo "$PWD"/usr/lib/*)"'));
  if (isBuilt) return `${FOLDER}driver`;
  console.error("the udp group needs a C compiler and ENet; on Debian: apt-get install gcc libc6-dev libenet-dev");
  return process.exit(1);
}
