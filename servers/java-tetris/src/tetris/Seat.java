package tetris;

import java.util.Random;
import java.util.Set;
import zstar.Control;
import zstar.Player;

/** Joins one player's controls to a well, and the well to that player's view. */
final class Seat {
    /** Keeps a hard drop that comes just too late from wiping the final score off the screen. */
    static final int RESTART_PAUSE_MILLIS = 1000;

    private static final int SHIFT_PAUSE_MILLIS = 180;
    private static final int SHIFT_MILLIS = 60;
    private static final int SOFT_DROP_MILLIS = 40;

    private final Random random;
    private final View view;
    private final AutoRepeat sideways;
    private final AutoRepeat downwards;
    private Well well;
    private long earlierBest;
    private long millisSinceEnd;
    private boolean upHeld;

    Seat(Player player, Random random) {
        this.random = random;
        well = new Well(new Bag(random));
        view = new View(player::send);
        sideways = new AutoRepeat(SHIFT_PAUSE_MILLIS, SHIFT_MILLIS, direction -> well.shift(direction));
        downwards = new AutoRepeat(SOFT_DROP_MILLIS, SOFT_DROP_MILLIS, direction -> well.softDrop());
        player.addControl(Control.axis("generic.turn.x", "move left or right"), sideways::hold);
        player.addControl(Control.axis("generic.turn.y", "up: rotate; down: soft drop"), this::onVertical);
        player.addControl(Control.button("generic.fire", "hard drop"), value -> onFire());
        player.addControl(Control.button("tetris.rotate.left", "rotate the other way"), value -> well.turn(-1));
        player.addControl(Control.button("tetris.restart", "start a new game"), value -> restart());
    }

    long bestScore() {
        return Math.max(earlierBest, well.score());
    }

    void advance(int millis) {
        sideways.advance(millis);
        downwards.advance(millis);
        well.advance(millis);
        if (well.isOver()) {
            millisSinceEnd += millis;
        }
    }

    /** Draws once a tick and not once a control, so that a flood of controls is no flood of messages. */
    void draw(BestScores best) {
        Set<Well.Event> events = well.takeEvents();
        if (!events.isEmpty()) {
            view.show(well, events);
        }
        view.show(best);
    }

    private void onVertical(int direction) {
        if (direction > 0 && !upHeld) {
            well.turn(1);
        }
        upHeld = direction > 0;
        downwards.hold(Math.min(direction, 0));
    }

    private void onFire() {
        if (millisSinceEnd >= RESTART_PAUSE_MILLIS) {
            restart();
        } else {
            well.hardDrop();
        }
    }

    private void restart() {
        earlierBest = bestScore();
        well = new Well(new Bag(random));
        millisSinceEnd = 0;
    }
}
