import type { Cancel } from "../../core/clock.ts";
import type { ServerContext } from "../context.ts";

/** How long after a counted message a `resumeAck` is due. */
const ACK_MS = 1000;
/** How long a `resumeAck` that is due waits for other output, because a write of its own costs as much as a patch. */
const ACK_WAIT_MS = 250;

/** What the scheduler uses of its `JournalWriter`. */
export interface AckSender {
  /** Whether the player is connected, and its connection is keeping up. */
  readonly hasRoom: boolean;
  sendAck(): void;
  /** The client is slow to confirm, so the journal will keep its messages for long. */
  onLateConfirmation(): void;
}

/**
 * Decides when one player is sent a `resumeAck`, which reports the server's count and makes the client report its own
 * (RESUME-7, RESUME-8).
 */
export class AckScheduler {
  private readonly context: Pick<ServerContext, "clock" | "flusher">;
  private readonly sender: AckSender;
  /** Whether the client has answered the last `resumeAck`, or the next one is due and waits for other output. */
  private state: "answered" | "unanswered" | "due" = "answered";
  private cancel: Cancel | undefined;

  constructor(context: Pick<ServerContext, "clock" | "flusher">, sender: AckSender) {
    this.context = context;
    this.sender = sender;
  }

  /** Schedules a `resumeAck`, unless one is scheduled already. */
  schedule(): void {
    this.cancel ??= this.startTimer(ACK_MS);
  }

  /** Schedules a `resumeAck` for the next turn, in place of any later one. */
  scheduleAtOnce(): void {
    this.stop();
    this.cancel = this.startTimer(0);
  }

  /**
   * Adds a `resumeAck` that is due to the write that ends this turn. It cannot be made yet, because the message whose
   * handler is running has been counted already, and can still have to wait in the room's queue.
   */
  onOutput(): void {
    if (this.state !== "due") return;
    const { cancel } = this;
    this.state = "unanswered";
    this.context.flusher.beforeFlush(() => {
      if (this.cancel === cancel) this.send();
    });
  }

  onAnswer(): void {
    if (this.state === "unanswered") this.state = "answered";
  }

  stop(): void {
    this.cancel?.();
    this.cancel = undefined;
    if (this.state === "due") this.state = "answered";
  }

  private startTimer(milliseconds: number): Cancel {
    const { clock } = this.context;
    return clock.after(milliseconds, () => {
      if (this.state === "unanswered" || !this.sender.hasRoom) this.sender.onLateConfirmation();
      if (milliseconds === 0) {
        this.send();
        return;
      }
      this.state = "due";
      this.cancel = clock.after(ACK_WAIT_MS, () => this.send());
    });
  }

  private send(): void {
    this.stop();
    this.state = "unanswered";
    // Acks would only pile up for a player who does not read, so this one is put off.
    if (this.sender.hasRoom) this.sender.sendAck();
    else this.schedule();
  }
}
