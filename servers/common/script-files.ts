/** For a game's `assets`. */
export const SCRIPT_FILES = Object.fromEntries(
  ["breakout", "fire", "sparks"].map((name) => [`scripts/${name}.js`, new URL(`scripts/${name}.js`, import.meta.url)]),
);
