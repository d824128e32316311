import { isLoopback, parseUrl, type Target } from "../core/url.ts";

/**
 * Chooses where to try next after a break: each of a cluster's nodes in turn. A client that has come by another address, as
 * through a load balancer, may not be able to reach the nodes themselves, and keeps to that (RESUME-12).
 */
export function rotation(first: Target): (nodes: readonly string[]) => Target {
  const isSame = (one: Target, other: Target): boolean =>
    one.port === other.port && (one.host === other.host || (isLoopback(one.host) && isLoopback(other.host)));
  let [last, isDirect] = [first, false];
  return (nodes) => {
    const targets = nodes.flatMap((host) => {
      const url = /^[\w.:[\]-]+$/.test(host) ? URL.parse(first.url.href.replace(first.url.host, host)) : null;
      return url === null ? [] : parseUrl(url, first.encoding);
    });
    isDirect ||= targets.some((target) => isSame(target, first));
    if (isDirect) last = targets[(targets.findIndex((target) => isSame(target, last)) + 1) % targets.length] ?? last;
    return last;
  };
}
