/** Replaces the user's tokens with asterisks, because reports are often published. */
export class Secrets {
  private readonly forms: string[];

  constructor(tokens: readonly (string | undefined)[]) {
    const given = tokens.filter((token): token is string => Boolean(token));
    this.forms = [...new Set(given.flatMap((token) => [JSON.stringify(token).slice(1, -1), token]))];
  }

  mask(text: string): string {
    return this.forms.reduce((masked, form) => masked.replaceAll(form, "*".repeat(form.length)), text);
  }

  maskBytes(bytes: Uint8Array): Uint8Array {
    if (this.forms.length === 0) return bytes;
    const masked = Buffer.from(bytes);
    for (const form of this.forms.map((text) => Buffer.from(text))) {
      for (let at = masked.indexOf(form); at >= 0; at = masked.indexOf(form, at + form.length)) {
        masked.fill("*", at, at + form.length);
      }
    }
    return masked;
  }
}
