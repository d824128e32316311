/**
 * Hooks for React 18 and later. Start with {@link useConnection}, and read the state with {@link useGameState}.
 *
 * @module zstar/react
 */
"use client";

export { type ConnectionMembers, type ConnectionResult, useConnection } from "./use-connection.ts";
export { useGameState } from "./use-game-state.ts";
export { useMessage } from "./use-message.ts";
export { type RoomsResult, useRooms } from "./use-rooms.ts";
