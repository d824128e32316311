// The one rule for which keys have a secret value, in traces, captures and the reports of scenarios. The constants are
// sources of regular expressions that ignore case. Each matches the end of a key, so `token` covers `authToken`.

const PASSWORD_KEY = String.raw`pass(?:word|phrase|wd|code)\w{0,20}`;
const PIN_KEY = "(?<![a-z])pin";

/** The keys of JSON members whose strings are secret. */
export const SECRET_KEY = `(?:${[
  PASSWORD_KEY,
  PIN_KEY,
  "token|secret|credentials?|cookie",
  "(?:api|access|secret|private|session)[-_.]?key",
  "(?<![a-z])auth(?:orization)?",
].join("|")})`;

/** Matches a JSON member up to its value, if that is a secret number. Other numbers, such as `token: 3`, are a game's. */
export const BEFORE_SECRET_NUMBER = String.raw`(?:${PASSWORD_KEY}|${PIN_KEY})\\?"\s*:\s*(?=\d{4})`;

/** The keys of a greeting's secret options. With the standard's, a reader could pose as the player or join it. */
export const SECRET_OPTION_KEY = `(?:${SECRET_KEY}|resume|takeover|invitation|partyCode)`;

const WHOLE_PASSWORD_KEY = new RegExp(`${PASSWORD_KEY}$`, "i");
const WHOLE_SECRET_KEY = new RegExp(`${SECRET_KEY}$`, "i");
const WHOLE_OPTION_KEY = new RegExp(`${SECRET_OPTION_KEY}$`, "i");
const SECRET_MEMBER = new RegExp(
  String.raw`(${SECRET_KEY}"\s*:\s*)"((?:[^"\\]|\\.)+)"?|(${BEFORE_SECRET_NUMBER})(\d+)(?![\d.e])`,
  "gi",
);

export function isSecretKey(key: string): boolean {
  return WHOLE_SECRET_KEY.test(key);
}

export function isSecretOption(key: string): boolean {
  return WHOLE_OPTION_KEY.test(key);
}

/** A secret value in JSON. */
export interface SecretMember {
  /** The value as it is spelled, without its quotes. */
  readonly spelled: string;
  /** The value with its quotes, if it has any. */
  readonly literal: string;
  readonly isPassword: boolean;
}

/** Replaces the value of each secret member in a text, which need not be valid JSON. */
export function replaceSecretMembers(text: string, replace: (member: SecretMember) => string): string {
  return text.replace(SECRET_MEMBER, (whole, beforeString, string, beforeNumber, number) => {
    const before: string = beforeString ?? beforeNumber;
    const isPassword = WHOLE_PASSWORD_KEY.test(before.replace(/\\?".*/s, ""));
    return before + replace({ spelled: string ?? number, literal: whole.slice(before.length), isPassword });
  });
}
