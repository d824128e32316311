import { readFile } from "node:fs/promises";
import { endianness, networkInterfaces } from "node:os";

/** Lists the addresses of this machine at which clients can reach a UDP port. It never rejects. */
export async function findLocalAddresses(port: number): Promise<string[]> {
  return [...interfaceAddresses(), ...(await loopbackAddressesInUse(port))];
}

function interfaceAddresses(): string[] {
  try {
    return Object.entries(networkInterfaces()).flatMap(([name, entries = []]) =>
      // A link-local address needs its interface, which Windows names by number.
      entries.map(({ address, scopeid }) =>
        scopeid ? `${address}%${process.platform === "win32" ? scopeid : name}` : address,
      ),
    );
  } catch {
    // Android and some sandboxes do not let a process list the interfaces.
    return [];
  }
}

/**
 * On Linux, all of 127.0.0.0/8 belongs to the machine, though only 127.0.0.1 is listed. Debian gives the machine's own
 * name the address 127.0.1.1, for example. The clients of such an address are on this machine, so the system's table of
 * UDP sockets shows which addresses they have asked.
 */
async function loopbackAddressesInUse(port: number): Promise<string[]> {
  const table = await readFile("/proc/net/udp", "latin1").catch(() => "");
  const remoteEnds = table.matchAll(/^ *\d+: \S+ ([\dA-F]{8}):([\dA-F]{4}) /gm);
  return [...remoteEnds].flatMap(([, hexAddress = "", hexPort = ""]) => {
    const bytes = Buffer.from(hexAddress, "hex");
    if (endianness() === "LE") bytes.reverse();
    return bytes[0] === 127 && Number.parseInt(hexPort, 16) === port ? [bytes.join(".")] : [];
  });
}
