import { isLoopback, parseUrl, type Target, tryParseUrl } from "../core/url.ts";

/**
 * Returns a function that chooses where to reconnect after a break. If the client first connected directly to one of a
 * cluster's nodes, the function returns each node in turn (RESUME-12). A client that used another address, such as a
 * load balancer's, may be unable to reach the nodes, so it always gets that same address.
 */
export function rotation(first: Target): (nodes: readonly string[]) => Target {
  const isSame = (one: Target, other: Target): boolean =>
    one.port === other.port && (one.host === other.host || (isLoopback(one.host) && isLoopback(other.host)));
  // The label is used because some browsers find no host in a `zstar` URL.
  const firstHost = first.label.split("/")[2] ?? "";
  let last = first;
  let isDirect = false;
  return (nodes) => {
    const targets = nodes.flatMap((host) => {
      const url = /^[\w.:[\]-]+$/.test(host) ? tryParseUrl(first.url.href.replace(firstHost, host)) : undefined;
      return url === undefined ? [] : parseUrl(url, first.encoding);
    });
    isDirect ||= targets.some((target) => isSame(target, first));
    if (isDirect) last = targets[(targets.findIndex((target) => isSame(target, last)) + 1) % targets.length] ?? last;
    return last;
  };
}
