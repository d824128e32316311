/** CONN-40 */
export function cleanName(name: string): string {
  const visible = name.toWellFormed().replace(/[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu, "");
  return [...visible.trim().slice(0, 128)].slice(0, 64).join("").trim();
}
