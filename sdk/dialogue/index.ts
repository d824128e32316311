/**
 * Branching conversations, built in code or kept as XML. It does no I/O, and runs in a browser too.
 *
 * @module zstar/dialogue
 */

export type { FailureCode } from "../../protocol/errors.ts";
export { Conversation } from "./conversation.ts";
export type { Choice, ConversationPlan, Dialogue } from "./plan.ts";
export type { Actions, Talk } from "./talk.ts";
