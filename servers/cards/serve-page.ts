// Serves the built page on the game's port, as the `handler` option of `serve`.
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import type { ServeOptions } from "zstar";

/** The page runs only its own script, and connects only to its own server. No other site can frame it. */
const POLICY = "default-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

/** The files, by the last part of their URLs. That part stays the same under any path that a proxy puts in front. */
const FILES = new Map([
  ["", load("index.html", "text/html")],
  ["cards.js", load("cards.js", "text/javascript")],
  ["cards.css", load("cards.css", "text/css")],
]);

export const servePage: ServeOptions["handler"] = ({ method, url = "", headers }, response, next) => {
  const file = FILES.get(url.split("?")[0]?.split("/").at(-1) ?? "");
  if (file === undefined || (method !== "GET" && method !== "HEAD")) return next();
  if (headers["if-none-match"] === file.headers.etag) return response.writeHead(304, file.headers).end();
  if (!headers["accept-encoding"]?.includes("gzip")) return response.writeHead(200, file.headers).end(file.plain);
  return response.writeHead(200, { ...file.headers, "content-encoding": "gzip" }).end(file.gzipped);
};

function load(name: string, type: string) {
  const plain = readFileSync(new URL(`page/${name}`, import.meta.url));
  const headers = {
    "content-type": `${type}; charset=utf-8`,
    "content-security-policy": POLICY,
    "x-content-type-options": "nosniff",
    "cache-control": "no-cache",
    vary: "accept-encoding",
    etag: `W/"${createHash("sha256").update(plain).digest("base64url")}"`,
  };
  return { plain, gzipped: gzipSync(plain), headers };
}
