import type { IncomingMessage } from "node:http";

/** Returns the path and the query of a request, in a URL whose host means nothing. */
export function urlOf(request: IncomingMessage): URL {
  const target = request.url ?? "/";
  // A request can also give a whole URL (RFC 9112, section 3.2.2), as some health checks do.
  const text = target.startsWith("/") ? `http://host${target}` : target;
  return (/^https?:/i.test(text) ? URL.parse(text) : null) ?? new URL("http://host");
}

/** Returns a URL's percent-decoded path, or undefined if it has a bad escape. */
export function decodePath({ pathname }: URL): string | undefined {
  try {
    return decodeURIComponent(pathname);
  } catch {
    return undefined;
  }
}
