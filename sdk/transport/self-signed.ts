import { generateKeyPairSync, sign } from "node:crypto";

type Part = string | Uint8Array | number[];

/** Encodes one value in ASN.1 DER, the format of certificates: a tag, the length and the contents. */
function der(tag: number, ...parts: Part[]): Buffer {
  const body = Buffer.concat(parts.map((part) => Buffer.from(part)));
  return Buffer.concat([Buffer.from([tag, ...derLength(body.length)]), body]);
}

function derLength(size: number): number[] {
  if (size < 128) return [size];
  return size < 256 ? [0x81, size] : [0x82, size >> 8, size];
}

const sequence = (...parts: Part[]): Buffer => der(0x30, ...parts);
const oid = (hex: string): Buffer => der(0x06, Buffer.from(hex, "hex"));

/**
 * Makes a self-signed certificate for localhost and 127.0.0.1, for the conformance runner and for tests. Node.js has no
 * function for that, and a fixed private key should not be stored in the repository.
 */
export function selfSigned(): { cert: string; key: string } {
  const { publicKey, privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  const ecdsaWithSha256 = sequence(oid("2a8648ce3d040302"));
  const name = sequence(der(0x31, sequence(oid("550403"), der(0x0c, "localhost"))));
  const altNames = sequence(oid("551d11"), der(0x04, sequence(der(0x82, "localhost"), der(0x87, [127, 0, 0, 1]))));
  const signed = sequence(
    der(0xa0, der(0x02, [2])),
    der(0x02, [1]),
    ecdsaWithSha256,
    name,
    sequence(der(0x17, "000101000000Z"), der(0x18, "99991231235959Z")),
    name,
    publicKey.export({ type: "spki", format: "der" }),
    der(0xa3, sequence(altNames)),
  );
  const certificate = sequence(signed, ecdsaWithSha256, der(0x03, [0], sign("sha256", signed, privateKey)));
  const lines = certificate.toString("base64").replace(/.{1,64}/g, "$&\n");
  return {
    cert: `-----BEGIN CERTIFICATE-----\n${lines}-----END CERTIFICATE-----\n`,
    key: privateKey.export({ type: "pkcs8", format: "pem" }).toString(),
  };
}
