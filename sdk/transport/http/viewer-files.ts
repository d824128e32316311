import { createHash } from "node:crypto";
import { readdir, readFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { dirname, extname, join } from "node:path";
import { promisify } from "node:util";
import { gzip } from "node:zlib";

export interface ViewerFile {
  readonly plain: Buffer;
  readonly gzipped: Buffer;
  readonly headers: Readonly<Record<string, string>>;
}

const TYPES: Readonly<Record<string, string>> = {
  ".html": "text/html; charset=utf-8",
  ".css": "text/css; charset=utf-8",
  ".js": "text/javascript; charset=utf-8",
  ".txt": "text/plain; charset=utf-8",
  ".wasm": "application/wasm",
};

/**
 * The viewer's content security policy. The page runs only its own scripts, but it may connect to any server that its
 * user or the game names.
 */
const PAGE_POLICY =
  "default-src 'none'; script-src 'self'; style-src 'self'; img-src data:; connect-src * ws: wss: data:; base-uri 'none'; form-action 'none'";
/**
 * Assimp's bindings need `eval`, and QuickJS needs WebAssembly. So each runs in a worker whose policy allows that
 * feature, but lets it connect only to this server.
 */
const WORKER_POLICIES = new Map([
  ["assimp-worker.js", "default-src 'none'; script-src 'self' 'unsafe-eval'; connect-src 'self'"],
  ["script-worker.js", "default-src 'none'; script-src 'self' 'wasm-unsafe-eval'; connect-src 'self'"],
]);

/**
 * The files of the built browser viewer. Each file is read and compressed when it is first requested, and then kept in
 * memory.
 */
export class ViewerFiles {
  private readonly loaded = new Map<string, Promise<ViewerFile>>();

  async find(name: string): Promise<ViewerFile | undefined> {
    const path = this.loaded.has(name) ? undefined : await locate(name);
    if (path !== undefined && !this.loaded.has(name)) this.loaded.set(name, load(name, path));
    return this.loaded.get(name);
  }
}

async function locate(name: string): Promise<string | undefined> {
  const { resolve } = createRequire(import.meta.url);
  if (name === "assimpjs.js" || name === "assimpjs.wasm") return resolve(`assimpjs/dist/${name}`);
  const folder = join(dirname(resolve("zstar/package.json")), "dist/viewer");
  return (await readdir(folder)).includes(name) ? join(folder, name) : undefined;
}

async function load(name: string, path: string): Promise<ViewerFile> {
  const plain = await readFile(path);
  const headers = {
    "content-type": TYPES[extname(name)] ?? "application/octet-stream",
    "content-security-policy": WORKER_POLICIES.get(name) ?? PAGE_POLICY,
    etag: `W/"${createHash("sha256").update(plain).digest("base64url").slice(0, 22)}"`,
  };
  return { plain, gzipped: await promisify(gzip)(plain), headers };
}
