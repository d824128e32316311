import { measureCluster } from "./store/cluster.js";
import { measureDisk } from "./store/disk.js";

export async function run() {
  return [...(await measureDisk()), ...(await measureCluster())];
}
