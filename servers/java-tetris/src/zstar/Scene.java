package zstar;

import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** Lets a game describe its objects and HUD anew for each frame, and sends one player only what changed. */
public final class Scene {
    private final Consumer<Message> out;
    private Map<Thing, Map<Command, Message>> shown = Map.of();

    /** An id within a family. The family goes by the command that removes its members. */
    private record Thing(Command removal, int id) {
    }

    /** Starts with nothing shown. Things that were sent in any other way are left alone. */
    public Scene(Consumer<Message> out) {
        this.out = out;
    }

    /** Brings the player from the last frame to this one, which holds keyed messages of objects and the HUD. */
    public void show(List<Message> frame) {
        Map<Thing, Map<Command, Message>> next = index(frame);
        Map<Thing, Map<Command, Message>> kept = new LinkedHashMap<>();
        shown.forEach((thing, aspects) -> {
            // Only a removal takes an aspect back (SCENE-2).
            if (next.getOrDefault(thing, Map.of()).keySet().containsAll(aspects.keySet())) {
                kept.put(thing, aspects);
            } else {
                out.accept(thing.removal().with(thing.id()));
            }
        });
        next.forEach((thing, aspects) -> aspects.forEach((aspect, message) -> {
            if (!message.equals(kept.getOrDefault(thing, Map.of()).get(aspect))) {
                out.accept(message);
            }
        }));
        shown = next;
    }

    private static Map<Thing, Map<Command, Message>> index(List<Message> frame) {
        Map<Thing, Map<Command, Message>> things = new LinkedHashMap<>();
        for (Message message : frame) {
            Command aspect = aspectOf(Command.named(message.name()).orElseThrow());
            Command removal = aspect == Command.HUD_TEXT ? Command.HUD_REMOVE : Command.OBJECT_REMOVE;
            things.computeIfAbsent(new Thing(removal, message.integer(0)), thing -> new EnumMap<>(Command.class))
                    .put(aspect, message);
        }
        return things;
    }

    /** Names an aspect by the first of the commands that set it (SCENE-1). */
    private static Command aspectOf(Command command) {
        return switch (command) {
            case OBJECT, OBJECT_MOVE, OBJECT_LAUNCH -> Command.OBJECT;
            case OBJECT_ROTATION, OBJECT_TURN -> Command.OBJECT_ROTATION;
            case OBJECT_SCALE, OBJECT_COLOR, OBJECT_MATERIAL, OBJECT_PARENT -> command;
            case HUD_TEXT, HUD_BOX -> Command.HUD_TEXT;
            default -> throw new IllegalArgumentException(command.wireName() + " does not belong in a frame");
        };
    }
}
