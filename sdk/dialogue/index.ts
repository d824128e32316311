/**
 * Branching conversations, built in code or stored as XML. The module does no I/O, and also runs in a browser.
 *
 * @module zstar/dialogue
 */

export type { FailureCode } from "../../protocol/errors.ts";
export { Conversation } from "./conversation.ts";
export type { Choice, ConversationPlan, Dialogue } from "./plan.ts";
export type { Actions, Talk } from "./talk.ts";
