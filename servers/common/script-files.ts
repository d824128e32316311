/** The client scripts in scripts/, by their relative URLs, in the form that a game's `assets` takes. */
export const SCRIPT_FILES = Object.fromEntries(
  ["breakout", "fire", "sparks"].map((name) => [`scripts/${name}.js`, new URL(`scripts/${name}.js`, import.meta.url)]),
);
