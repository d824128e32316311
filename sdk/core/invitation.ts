/** How many digits an invitation code has. That makes 50 random bits, where LOBBY-9 asks for at least 48. */
export const INVITATION_LENGTH = 10;

/** Corrects a code as a person has typed it: its case, its spaces and dashes, and a letter in place of 0 or 1. */
export function normalizeInvitation(typed: string): string {
  const digits = typed
    .toUpperCase()
    .replace(/[\s\p{Pd}]/gu, "")
    .replace(/O/g, "0")
    .replace(/[IL]/g, "1");
  return `${digits.slice(0, INVITATION_LENGTH / 2)}-${digits.slice(INVITATION_LENGTH / 2)}`;
}
