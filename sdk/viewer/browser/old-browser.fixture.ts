/** Runs in a page, and takes from it what Chrome 111, Firefox 119 or Safari 16.4 lacks. */
export function makeBrowserOld() {
  delete AbortSignal.any;
  delete Promise.withResolvers;
  delete URL.parse;
  delete URL.canParse;
  const isUnknown = (url) => url.protocol.startsWith("zstar");
  // These browsers leave the host of a URL in its path if they do not know its scheme.
  globalThis.URL = class extends URL {
    get host() {
      return isUnknown(this) ? "" : super.host;
    }
    get hostname() {
      return isUnknown(this) ? "" : super.hostname;
    }
    get port() {
      return isUnknown(this) ? "" : super.port;
    }
    get pathname() {
      return isUnknown(this) ? `//${super.host}${super.pathname}` : super.pathname;
    }
  };
}
