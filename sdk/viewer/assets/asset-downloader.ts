import { excerpt } from "../../../protocol/wire-error.ts";
import { Fifo } from "../../core/fifo.ts";
import { tryParseUrl } from "../../core/url.ts";

const MAX_BYTES = 64 * 1024 * 1024;
const CACHE_BYTES = 128 * 1024 * 1024;
const MAX_CONCURRENT = 8;
/**
 * A load that has not finished counts as the length of its URL plus this many bytes. `load` refuses a new one if the
 * sum over all unfinished loads would exceed `CACHE_BYTES`.
 */
const WAITING_BYTES = 4096;
const TIMEOUT_MS = 120_000;

export type Bytes = Uint8Array<ArrayBuffer>;

/**
 * Resolves an asset's URL against `base`, which is usually the HTTP address of the server that named the asset
 * (SCENE-13). Only http, https and data URLs are allowed, and credentials are removed (SCENE-17).
 */
export function resolveAsset(url: string, base: URL | undefined): URL {
  // For a server under a base path, `/a.png` is in that folder, and not at the root of the host.
  const isUnderBase = /^\/(?!\/)/.test(url) && base?.pathname.endsWith("/");
  const resolved = tryParseUrl(isUnderBase ? `.${url}` : url, base);
  if (resolved === undefined)
    throw new Error(base === undefined ? "there is no server to resolve it against" : "it is not a valid URL");
  if (!/^(https?|data):$/.test(resolved.protocol)) throw new Error("only http, https and data URLs are loaded");
  resolved.username = "";
  resolved.password = "";
  return resolved;
}

/** Shortens a long URL or a data URL for use in a message to the user. */
export const nameOf = (url: string): string => (url.length > 200 || /^data:/i.test(url) ? excerpt(url) : url);

/**
 * Downloads the files that scenes name, a few at a time, and caches the bytes of the most recently used ones. The
 * renderers and the audio engine decode those bytes, and keep the results in an `AssetCache`.
 */
export class AssetDownloader {
  private readonly route: (url: URL) => URL | string | Promise<string>;
  private readonly maxBytes: number;
  private readonly cache = new Map<string, { readonly bytes: Promise<Bytes>; size: number }>();
  private readonly waiting = new Fifo<() => void>();
  private running = 0;
  private waitingBytes = 0;

  /** `route` maps an asset's URL to the URL that is really fetched, such as one on the bridge of `zstar view`. */
  constructor(route: AssetDownloader["route"] = (url) => url, maxBytes = MAX_BYTES) {
    this.route = route;
    this.maxBytes = maxBytes;
  }

  /** Returns a file's bytes, decompressed if the file is gzipped. Callers share the bytes, and must not change them. */
  load(url: URL): Promise<Bytes> {
    const { cache } = this;
    const weight = url.href.length + WAITING_BYTES;
    if (this.waitingBytes + weight > CACHE_BYTES)
      return Promise.reject(new Error("too many files are waiting to be downloaded"));
    this.waitingBytes += weight;
    const entry = cache.get(url.href) ?? { bytes: this.downloadWhenFree(url), size: url.href.length };
    cache.delete(url.href);
    cache.set(url.href, entry);
    entry.bytes.then(
      ({ length }) => {
        this.waitingBytes -= weight;
        entry.size = url.href.length + length;
        this.trim();
      },
      () => {
        this.waitingBytes -= weight;
        cache.delete(url.href);
      },
    );
    return entry.bytes;
  }

  /** Limits concurrent downloads, because each can hold `maxBytes` of memory that the cache does not count yet. */
  private async downloadWhenFree(url: URL): Promise<Bytes> {
    if (this.running < MAX_CONCURRENT) this.running++;
    else await new Promise<void>((resolve) => this.waiting.push(resolve));
    try {
      return await this.download(url);
    } finally {
      if (this.waiting.length > 0) this.waiting.shift()?.();
      else this.running--;
    }
  }

  private async download(url: URL): Promise<Bytes> {
    const options = {
      credentials: "omit",
      referrerPolicy: "no-referrer",
      signal: AbortSignal.timeout(TIMEOUT_MS),
    } as const;
    const response = await fetch(url.protocol === "data:" ? url : await this.route(url), options).catch((cause) => {
      // A browser does not tell scripts why a fetch failed, so the message names both likely causes.
      throw new Error("its server cannot be reached, or does not let other sites read it (CORS)", { cause });
    });
    if (!response.ok) throw new Error(`its server answers ${response.status} ${response.statusText}`.trim());
    const bytes = await readAll(response.body ?? new Blob().stream(), this.maxBytes);
    const isGzipped = bytes[0] === 0x1f && bytes[1] === 0x8b;
    return isGzipped
      ? readAll(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip")), this.maxBytes)
      : bytes;
  }

  private trim(): void {
    let total = [...this.cache.values()].reduce((sum, { size }) => sum + size, 0);
    for (const [href, { size }] of this.cache) {
      if (total <= CACHE_BYTES) return;
      this.cache.delete(href);
      total -= size;
    }
  }
}

async function readAll(stream: ReadableStream<Bytes>, maxBytes: number): Promise<Bytes> {
  const reader = stream.getReader();
  const chunks: Bytes[] = [];
  let size = 0;
  for (let next = await reader.read(); !next.done; next = await reader.read()) {
    size += next.value.length;
    if (size > maxBytes) {
      await reader.cancel();
      throw new Error(`it is larger than ${maxBytes / 2 ** 20} MiB`);
    }
    chunks.push(next.value);
  }
  return new Uint8Array(await new Blob(chunks).arrayBuffer());
}
