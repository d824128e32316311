// Keeps tokens out of reports, which are often published.

import { isSecretOption, replaceSecretMembers, SECRET_OPTION_KEY } from "../secret-keys.ts";

const MASK = "***";

/** A server chooses some of the secrets, so their number needs a limit. */
const MAX_SECRETS = 100_000;

/** A shorter secret is masked only where it is a whole word. It would otherwise garble every word that contains it. */
const MIN_UNIQUE_LENGTH = 6;

const SECRET_OPTION = new RegExp(
  String.raw`(?!resume=(?:new|off)\b)(${SECRET_OPTION_KEY})=(?!\$[\w.{}]+(?:\s|$))(?:"(?:[^"\\]|\\.)*"?|'[^']*'?|[‘“„][^’”]*.?|\S+)`,
  "gi",
);

/** Masks the value of each secret option, such as `token=`, in a scenario's line, unless it is only a variable. */
export function maskTokenOptions(line: string): string {
  return line.replace(SECRET_OPTION, `$1=${MASK}`);
}

/** The secrets that one run of a scenario has met so far. */
export class Secrets {
  private readonly secrets = new Set<string>();
  private readonly harmless: ReadonlySet<string>;

  /** `harmless` has the players' names. Tests often use a name as its token, and a report must still say who failed. */
  constructor(harmless: Iterable<string> = []) {
    this.harmless = new Set(harmless);
  }

  add(secret: string | undefined): void {
    if (!secret || this.harmless.has(secret) || this.secrets.size > MAX_SECRETS) return;
    this.secrets.add(secret);
    this.secrets.add(JSON.stringify(secret).slice(1, -1));
  }

  /** Adds the strings that a call's input or result has under keys such as `token` and `password`. */
  addFromJson(json: string): void {
    replaceSecretMembers(json, ({ spelled, literal }) => {
      this.add(spelled.slice(0, 4096));
      return literal;
    });
  }

  /** Adds the values of a greeting's secret options. */
  addFromOptions(options: Record<string, string | undefined>): void {
    for (const [key, value] of Object.entries(options)) if (isSecretOption(key)) this.add(value);
  }

  mask(text: string): string {
    // The longest comes first, because masking a secret inside another would leave the rest of that one readable.
    const secrets = [...this.secrets].sort((a, b) => b.length - a.length);
    return secrets.reduce((masked, secret) => {
      if (secret.length >= MIN_UNIQUE_LENGTH) return masked.replaceAll(secret, MASK);
      const isInWord = (at: number): boolean => /\w/.test((masked[at - 1] ?? "") + (masked[at + secret.length] ?? ""));
      return masked.replaceAll(secret, (found, at: number) => (isInWord(at) ? found : MASK));
    }, text);
  }
}
