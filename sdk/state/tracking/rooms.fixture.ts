import { createTestServer } from "../../testing/index.ts";

/** A server whose log is kept, with one client in the room `main`. `open` joins another room and returns it. */
export async function startGame(parts, options = {}) {
  const logged = [];
  const log = ({ level, message, error }) => {
    if (level === "warn" || level === "error")
      logged.push(error === undefined ? message : `${message}: ${error.message}`);
  };
  const login = ({ name }) => ({ room: name.startsWith("in ") ? name.slice(3) : "main" });
  const server = createTestServer({ name: "g", login, ...parts }, { log, ...options });
  const client = await server.join({ name: "ada" });
  const open = async (name) => {
    await server.join({ name: `in ${name}` });
    return server.room(name);
  };
  return { server, client, logged, open, room: server.room() };
}

/** Returns a function that runs `change` as a transaction, for `expect(...).toThrow`. */
export const attempt = (room, change) => () => room.atomically(() => change(room.state));

/** Runs `change` as a transaction that then fails. */
export function undone(room, change) {
  const failure = new Error("undone");
  try {
    room.atomically(() => {
      change(room.state);
      throw failure;
    });
  } catch (error) {
    if (error !== failure) throw error;
  }
}

/** Makes a room give accessors to its many similar objects, as it would if comparing them cost too much. */
export function interceptAll(room) {
  room.data.tracker.budget.interception = "all";
  room.atomically(() => {});
}

export const isIntercepted = (room, container) => room.data.tracker.nodeOf(container).isIntercepted;

export const many = (make, length = 150) => Array.from({ length }, (_item, index) => make(index));
