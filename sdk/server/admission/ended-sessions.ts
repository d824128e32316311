import { truncate } from "../../../protocol/truncate.ts";
import type { GroupCommit, Writer } from "../../store/group-commit.ts";
import { type Batch, MAX_TOMBSTONES } from "../../store/store.ts";

/** A reason is cut to this many characters, so that the number of entries also limits their memory. */
const MAX_REASON_LENGTH = 256;
/** The random part of a token, which is enough to identify it. */
const TOKEN_KEY = /^[\w-]{24}(?=\.|$)/;

/**
 * Remembers why the game has ended a session, by the session's token. A client that missed its `bye` comes back with
 * that token, and is told the reason instead of becoming a new player (RESUME-13).
 *
 * The newest `MAX_TOMBSTONES` entries are kept. A store gets each one as a tombstone, outside any room, so it outlives
 * the room and the process, and every node of a cluster can read it.
 */
export class EndedSessions implements Writer {
  private readonly groupCommit: GroupCommit | undefined;
  /** The reasons by key, oldest first. */
  private readonly reasons = new Map<string, string>();
  /** This iterator stays at the oldest key. A new one would have to skip all the deleted entries each time. */
  private oldest: Iterator<string> | undefined;
  /** The entries that the next commit has to write. */
  private unwritten = new Map<string, string>();

  constructor(groupCommit: GroupCommit | undefined) {
    this.groupCommit = groupCommit;
  }

  add(token: string, givenReason: string): void {
    const { reasons, groupCommit } = this;
    const key = keyOf(token);
    if (key === undefined || reasons.has(key)) return;
    // A slice would keep the whole of a long string in memory, so the text is copied.
    const reason = Buffer.from(truncate(givenReason, MAX_REASON_LENGTH)).toString();
    reasons.set(key, reason);
    if (reasons.size > MAX_TOMBSTONES) {
      this.oldest ??= reasons.keys();
      reasons.delete(this.oldest.next().value);
    }
    if (groupCommit === undefined) return;
    this.unwritten.set(key, reason);
    groupCommit.markDirty(this);
  }

  /** Returns the reason, if this process has ended the session. */
  find(token: string): string | undefined {
    return this.reasons.get(keyOf(token) ?? "");
  }

  /** Resolves to the reason, if any process that has used the store has ended the session. */
  async findInStore(token: string): Promise<string | undefined> {
    const key = keyOf(token);
    return key === undefined ? undefined : this.groupCommit?.store.readTombstone(key);
  }

  write(batch: Batch): void {
    batch.tombstones = this.unwritten;
    this.unwritten = new Map();
  }
}

function keyOf(token: string): string | undefined {
  return TOKEN_KEY.exec(token)?.[0];
}
