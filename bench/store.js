// The `store` benchmark: durable commits on disk (store/disk.js), and a cluster on Redis (store/cluster.js).
import { measureCluster } from "./store/cluster.js";
import { measureDisk } from "./store/disk.js";

export async function run() {
  return [...(await measureDisk()), ...(await measureCluster())];
}
