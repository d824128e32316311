// The two libraries of the replication benchmark. Each is wired from a change on the server to the client's replica,
// with no socket between. zstar's side uses the SDK's internal classes, because the public API has no way to run
// replication alone.
import { Callbacks, Decoder, Encoder, schema, t } from "@colyseus/schema";

/** @typedef {import("./world.js").Entity} Entity */

/**
 * @typedef {object} Side
 * @property {Entity[]} entities The server's entities, which the benchmark changes.
 * @property {(change: () => void) => Uint8Array} encode Runs `change`, and encodes what it has changed.
 * @property {(onChange?: () => void) => { decode(bytes: Uint8Array): void, entities(): Entity[] }} join Makes a client.
 */

const load = (/** @type {string} */ path) => import(new URL(`../../dist/${path}.js`, import.meta.url).href);
/** @type {typeof import("zstar")} */
const { field } = await load("sdk/index");
/** @type {typeof import("zstar/protocol")} */
const { createReader, createWriter } = await load("protocol/index");
/** @type {typeof import("../../protocol/message.ts")} */
const { direct } = await load("protocol/message");
/** @type {typeof import("../../protocol/vocabulary.ts")} */
const { conform, coreVocabulary } = await load("protocol/vocabulary");
/** @type {typeof import("../../sdk/client/client-state.ts")} */
const { ClientState } = await load("sdk/client/client-state");
/** @type {typeof import("../../sdk/state/encoding/delta-encoder.ts")} */
const { DeltaEncoder } = await load("sdk/state/encoding/delta-encoder");
/** @type {typeof import("../../sdk/state/shape.ts")} */
const { compileShape } = await load("sdk/state/shape");
/** @type {typeof import("../../sdk/state/tracking/tracker.ts")} */
const { Tracker } = await load("sdk/state/tracking/tracker");

/** The number of ticks between checksums, for a server that runs 20 ticks a second. */
const TICKS_PER_CHECKSUM = 20;

/** @param {Entity} entity @returns {Entity} */
const byLiteral = ({ x, y, z, heading, hp, name }) => ({ x, y, z, heading, hp, name });

/**
 * `make` creates each entity of the state. How it does so matters, because V8 turns an object that was made by
 * spreading into a dictionary when the tracker gives it accessors.
 *
 * @param {Entity[]} initial
 * @param {"plain" | "float32" | "quantised"} kind
 * @param {(entity: Entity) => Entity} make
 * @returns {Side}
 */
export function zstar(initial, kind, make = byLiteral) {
  const coordinate = kind === "quantised" ? field.precision(0.01) : "f";
  const entity = field.record({ x: coordinate, y: coordinate, z: coordinate, heading: "f", hp: "i", name: "s" });
  const state = { entities: new Map(initial.map((one, id) => [String(id), make(one)])) };
  const tracker = new Tracker();
  // Record every change in the undo log, as a real server does during a tick.
  tracker.undo.isOpen = true;
  const root = tracker.addRoot(state, compileShape(kind === "plain" ? {} : { entities: field.each(entity) }), "state");
  const encoder = DeltaEncoder.shared(root);
  const writer = createWriter("binary", { preamble: false });
  let ticks = 0;
  const pack = (/** @type {import("zstar").Message[]} */ messages) => {
    for (const message of messages) writer.write(message);
    writer.write(direct("stateEnd", "d", [1.8e12 + 50 * ticks]));
    return writer.take();
  };
  return {
    entities: [...state.entities.values()],
    encode(change) {
      tracker.budget.startGame(tracker.scanner.size);
      change();
      tracker.commit();
      tracker.undo.forget(0);
      const messages = encoder.patch();
      const sum = ++ticks % TICKS_PER_CHECKSUM === 0 ? encoder.nextSum() : undefined;
      if (sum !== undefined) messages.push(direct("stateSum", "iii", [sum.first, sum.last, sum.sum]));
      return pack(messages);
    },
    join(onChange) {
      const reader = createReader("binary", { source: "packets" });
      const diverged = () => {
        throw new Error("the replica has asked for a snapshot");
      };
      const client = new ClientState(2 ** 30, diverged, () => {});
      const decode = (/** @type {Uint8Array} */ bytes) => {
        for (const message of /** @type {any[]} */ (reader.push(bytes))) {
          client.receiver.receive(
            /** @type {any} */ (conform(message, /** @type {any} */ (coreVocabulary.get(message.name)))),
          );
        }
      };
      decode(pack([direct("stateReset", "", []), ...encoder.snapshot(60_000)]));
      if (onChange !== undefined) client.onChange("entities.*.x", onChange);
      return { decode, entities: () => [.../** @type {typeof state} */ (client.receiver.state).entities.values()] };
    },
  };
}

/** @param {Entity[]} initial @param {"float32" | "quantised"} kind @returns {Side} */
export function colyseus(initial, kind) {
  // 16 bits give a step of 0.01 over this range.
  const coordinate = () => (kind === "quantised" ? t.quantized({ min: -327, max: 327 }) : t.float32());
  const Entity = schema(
    { x: coordinate(), y: coordinate(), z: coordinate(), heading: t.float32(), hp: t.uint8(), name: t.string() },
    "Entity",
  );
  const State = schema({ entities: t.map(Entity) }, "State");
  Encoder.BUFFER_SIZE = Math.max(Encoder.BUFFER_SIZE, 100 * initial.length);
  const state = new State();
  const encoder = new Encoder(state);
  for (const [id, one] of initial.entries()) state.entities.set(String(id), new Entity(one));
  encoder.discardChanges();
  return {
    entities: /** @type {Entity[]} */ ([...state.entities.values()]),
    // Colyseus returns a view of its own buffer. The time to copy the bytes out is not counted against it.
    encode(change) {
      change();
      const bytes = encoder.encode();
      encoder.discardChanges();
      return bytes;
    },
    join(onChange) {
      const replica = new State();
      const decoder = new Decoder(replica);
      if (onChange !== undefined) {
        const callbacks = Callbacks.get(decoder);
        callbacks.onAdd("entities", (entity) => callbacks.listen(entity, "x", onChange));
      }
      decoder.decode(encoder.encodeAll());
      return {
        decode: (bytes) => void decoder.decode(bytes),
        entities: () => /** @type {Entity[]} */ ([...replica.entities.values()]),
      };
    },
  };
}
