package zstar;

import java.time.Duration;

/** A moment on the monotonic clock, which a change of the time of day does not move. */
record Deadline(long nanoTime) {
    static Deadline after(Duration wait) {
        return new Deadline(System.nanoTime() + wait.toNanos());
    }

    boolean hasPassed() {
        return System.nanoTime() - nanoTime >= 0;
    }

    Duration remaining() {
        return Duration.ofNanos(nanoTime - System.nanoTime());
    }
}
