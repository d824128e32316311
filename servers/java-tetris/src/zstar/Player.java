package zstar;

import java.util.function.IntConsumer;

/** A client that the server has admitted. */
public interface Player {
    /** Gives a short name with no control characters. Two players can have the same one. */
    String name();

    /** Queues a message. It never blocks, and does nothing once the player has gone. */
    void send(Message message);

    /** Defines a control for this player, whose values go to the action, clamped to their range (CONN-30). */
    void addControl(Control control, IntConsumer action);
}
