/**
 * Returns the start of a text, with at most `length` UTF-16 units. Unlike `slice`, it never ends in half of a surrogate
 * pair, which would be sent or shown as U+FFFD (CONN-49).
 */
export function truncate(text: string, length: number): string {
  const isInsidePair = (text.codePointAt(length - 1) ?? 0) > 0xffff;
  return text.slice(0, isInsidePair ? length - 1 : length);
}
