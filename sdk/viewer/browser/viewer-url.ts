/**
 * Returns the URL of one of the viewer's own files. They are all beside the bundle that holds this code, wherever a
 * reverse proxy has put that.
 */
export function viewerFileUrl(name: string): URL {
  return new URL(name, import.meta.url);
}
