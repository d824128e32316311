/** Removes control characters from a player's name and cuts it to 64 characters, as CONN-40 advises. */
export function cleanName(name: string): string {
  const visible = name.toWellFormed().replace(/[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu, "");
  return [...visible.trim().slice(0, 128)].slice(0, 64).join("").trim();
}
