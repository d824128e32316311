package zstar;

import java.util.ArrayList;
import java.util.List;

/** A game for tests. Control 1 is a dial whose value is sent back, and control 2 is a bug. */
final class DialGame implements Game {
    private final List<String> leavers = new ArrayList<>();

    @Override
    public String name() {
        return "dial";
    }

    @Override
    public void onJoin(Player player) {
        player.addControl(Control.axis("dial.turn", ""), value -> player.send(Message.of("dial.at", "i", value)));
        player.addControl(Control.button("dial.break", ""), value -> {
            throw new IllegalStateException("a bug");
        });
    }

    @Override
    public void onLeave(Player player) {
        leavers.add(player.name());
    }

    @Override
    public void onTick(int millis) {
        // A dial moves only by hand.
    }

    List<String> leavers() {
        return leavers;
    }
}
