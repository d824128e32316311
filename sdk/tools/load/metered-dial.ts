import type { CarrierEvents } from "../../connection/carriers/carrier.ts";
import type { Dial } from "../../transport/dial-with-timeout.ts";

/** Counts the bytes that arrive on every carrier, those outside the stream and those after a resume included. */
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
