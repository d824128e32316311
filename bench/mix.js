// The messages that the codec and network benchmarks send.

export const BATCH = 1000;

// The kinds of message. A kind is the first item of a row.
export const CHAT = 5;
export const CONTROL = 7;
export const OBJECT = 8;

/** @typedef {[kind: number, ...values: any[]]} Row One message, in a form that is independent of any library. */

/**
 * Makes one batch from a fixed seed: 80% objects at random positions, 15% controls and 5% chat lines of 40 characters.
 *
 * @returns {Row[]}
 */
export function makeRows() {
  let seed = 2002;
  const random = () => {
    seed = (seed * 48271) % 0x7fffffff;
    return seed / 0x7fffffff;
  };
  const below = (/** @type {number} */ limit) => Math.floor(random() * limit);
  const coordinate = () => Math.fround(200 * random() - 100);
  return Array.from({ length: BATCH }, () => {
    const pick = random();
    if (pick < 0.8) return [OBJECT, below(1000), below(16), coordinate(), coordinate(), coordinate()];
    if (pick < 0.95) return [CONTROL, below(8), below(201) - 100];
    return [CHAT, String.fromCharCode(...Array.from({ length: 40 }, () => 97 + below(26))), 0];
  });
}
