package tetris;

import java.util.function.IntConsumer;

/** Makes a held direction act like a held key: once at first, and after a pause again and again. */
final class AutoRepeat {
    private final int pauseMillis;
    private final int repeatMillis;
    private final IntConsumer action;
    private int held;
    private int millisToGo;

    AutoRepeat(int pauseMillis, int repeatMillis, IntConsumer action) {
        this.pauseMillis = pauseMillis;
        this.repeatMillis = repeatMillis;
        this.action = action;
    }

    /** Holds a direction, or lets go with 0. */
    void hold(int direction) {
        if (direction != held && direction != 0) {
            action.accept(direction);
            millisToGo = pauseMillis;
        }
        held = direction;
    }

    void advance(int millis) {
        if (held == 0) {
            return;
        }
        millisToGo -= millis;
        while (millisToGo <= 0) {
            action.accept(held);
            millisToGo += repeatMillis;
        }
    }
}
