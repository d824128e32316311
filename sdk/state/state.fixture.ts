import { createTestServer } from "../testing/index.ts";

/** A room with this state, and a client in it. */
export async function replicated(state, rest = {}, options = {}) {
  const server = createTestServer({ name: "g", state, ...rest }, options);
  const client = await server.join({ name: "ada" });
  return { server, room: server.room(), state: server.room().state, client };
}

/** All that is sent to a player from now on, as its connection gets it. */
export function overhear(player) {
  const sent = [];
  const { link } = player;
  const write = link.write.bind(link);
  link.write = (outgoing) => {
    sent.push(outgoing.message);
    write(outgoing);
  };
  return sent;
}

const isContainer = (value) => typeof value === "object" && value !== null;

/** A copy of a client's state that is built from nothing but its change callbacks. It shares no object. */
export function followChanges(client) {
  // A Set is kept as a Map from the client's member to its copy, since a path names the member.
  const members = new WeakSet();
  const clone = (value) => {
    if (!isContainer(value)) return value;
    if (Array.isArray(value)) return value.map(clone);
    if (!(value instanceof Map || value instanceof Set))
      return Object.fromEntries(Object.entries(value).map(([key, one]) => [key, clone(one)]));
    const copy = new Map(Array.from(value.entries(), ([key, one]) => [key, clone(one)]));
    if (value instanceof Set) members.add(copy);
    return copy;
  };
  const plain = (value) => {
    if (!isContainer(value)) return value;
    if (Array.isArray(value)) return value.map(plain);
    if (members.has(value)) return new Set(Array.from(value.values(), plain));
    if (value instanceof Map) return new Map(Array.from(value, ([key, one]) => [key, plain(one)]));
    return Object.fromEntries(Object.entries(value).map(([key, one]) => [key, plain(one)]));
  };
  const top = {};
  const follow = (path) => path.reduce((at, key) => (at instanceof Map ? at.get(key) : at[key]), top);
  client.onChange((change) => {
    const path = ["state", ...change.path];
    if (change.kind === "splice") {
      follow(path).splice(change.index, change.removed.length, ...change.added.map(clone));
      return;
    }
    const [holder, key] = [follow(path.slice(0, -1)), path.at(-1)];
    if (holder instanceof Map) holder[change.kind === "delete" ? "delete" : "set"](key, clone(change.value));
    else if (change.kind === "delete") delete holder[key];
    else holder[key] = clone(change.value);
  });
  return () => plain(top.state);
}
