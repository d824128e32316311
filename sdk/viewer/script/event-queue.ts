import { createWriter } from "../../../protocol/codec.ts";
import type { Message } from "../../../protocol/message.ts";
import { weigh } from "../../core/messages.ts";
import { SCRIPT_LIMITS } from "./limits.ts";

const MAX_TOPICS = 1000;

/**
 * Queues the events for a script's next turn, as JSON. Each event has a topic, such as `frame` or `message chatMSG`.
 * Only events whose topic the script listens for are serialised.
 */
export class ScriptEventQueue {
  private readonly topics = new Set<string>();
  private readonly writer = createWriter("json");
  private readonly decoder = new TextDecoder();
  private events: string[] = [];
  private size = 0;
  /**
   * The messages that arrive while the script loads, when its topics are not known yet. Scene messages are left out,
   * because `finishLoading` gets the whole scene. Undefined after loading.
   */
  private early: Message[] | undefined = [];

  get isEmpty(): boolean {
    return this.events.length === 0;
  }

  get isOverfull(): boolean {
    return this.size > SCRIPT_LIMITS.waitingCharacters;
  }

  listen(topic: string): void {
    this.topics.add(topic);
    if (this.topics.size > MAX_TOPICS) throw new Error(`it listens for more than ${MAX_TOPICS} kinds of message`);
  }

  /** Queues the server's current `scene`, and then the other messages that arrived while the script was loading. */
  finishLoading(scene: readonly Message[]): void {
    const early = this.early ?? [];
    this.early = undefined;
    this.size = 0;
    for (const message of [...scene, ...early]) this.enqueueMessage(message, false);
    // The initial scene does not count towards the limit, because its size says nothing about the script's speed.
    this.size = 0;
  }

  enqueueMessage(message: Message, isSceneMessage: boolean): void {
    if (this.early === undefined) {
      for (const topic of [`message ${message.name}`, "message"]) {
        if (!this.topics.has(topic)) continue;
        this.writer.write(message);
        this.enqueueJson(topic, this.decoder.decode(this.writer.take()));
      }
    } else if (!isSceneMessage && !this.isOverfull) {
      this.early.push(message);
      this.size += weigh(message);
    }
  }

  enqueue(topic: string, ...values: unknown[]): void {
    if (this.topics.has(topic)) this.enqueueJson(topic, JSON.stringify(values).slice(1, -1));
  }

  drain(): string {
    const json = `[${this.events}]`;
    this.events = [];
    this.size = 0;
    return json;
  }

  private enqueueJson(topic: string, values: string): void {
    this.events.push(`[${JSON.stringify(topic)},${values}]`);
    this.size += values.length;
  }
}
