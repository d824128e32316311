import type { CarrierEvents } from "../../connection/carriers/carrier.ts";
import type { Dial } from "../../transport/dial-with-timeout.ts";

/**
 * Wraps a dial so that it counts the bytes that arrive, including unreliable messages and connections made to resume.
 */
export function meteredDial(dial: Dial, count: (bytes: number) => void): Dial {
  return (target, options, onOpen) =>
    dial(target, options, (carrier) => {
      const listen = carrier.listen.bind(carrier);
      carrier.listen = (events) => listen(metered(events, count));
      onOpen(carrier);
    });
}

function metered(events: CarrierEvents, count: (bytes: number) => void): CarrierEvents {
  return {
    onData(bytes) {
      count(bytes.length);
      events.onData(bytes);
    },
    onUnreliable(bytes) {
      count(bytes.length);
      events.onUnreliable(bytes);
    },
    onEnd: () => events.onEnd(),
    onDrain: () => events.onDrain(),
    onProgress: () => events.onProgress(),
    onTooLarge: () => events.onTooLarge(),
    onClose: (cause) => events.onClose(cause),
  };
}
