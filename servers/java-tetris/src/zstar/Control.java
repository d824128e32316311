package zstar;

/** An input of a game, which a client binds to keys. */
public record Control(String name, String description, int min, int max, boolean continuous) {
    /** Makes a control that holds -1, 0 or 1. */
    public static Control axis(String name, String description) {
        return new Control(name, description, -1, 1, true);
    }

    /** Makes a control that acts once each time that it is sent. */
    public static Control button(String name, String description) {
        return new Control(name, description, 0, 1, false);
    }

    Message definition(int id) {
        return Command.CONTROL_DEF.with(name, description, id, min, max, continuous ? 1 : 0);
    }

    int clamp(int value) {
        return Math.max(min, Math.min(max, value));
    }
}
