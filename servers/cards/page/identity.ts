// The player's secret and name, which the browser keeps.

/** Holds the values for as long as the page is open, in case the browser forbids storage. */
const fallback = new Map<string, string>();

/** Returns the secret that owns this browser's coins. It goes only to the server. */
export function secret(): string {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  const fresh = Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
  return read("cards.secret") ?? write("cards.secret", fresh);
}

export function playerName(): string {
  return read("cards.name") ?? setPlayerName(`Guest ${100 + Math.floor(Math.random() * 900)}`);
}

export function setPlayerName(name: string): string {
  return write("cards.name", name);
}

function read(key: string): string | undefined {
  try {
    return localStorage.getItem(key) ?? fallback.get(key);
  } catch {
    return fallback.get(key);
  }
}

function write(key: string, value: string): string {
  try {
    localStorage.setItem(key, value);
  } catch {
    fallback.set(key, value);
  }
  return value;
}
