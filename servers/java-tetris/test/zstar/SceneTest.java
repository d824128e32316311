package zstar;

import static testing.Suite.equal;
import static testing.Suite.refuses;

import java.util.ArrayList;
import java.util.List;
import testing.Suite;

/** What is sent between two frames. */
public final class SceneTest {
    private static final Message PLACE = Command.OBJECT.with(7, 0, List.of(0f, 0f, 0f));
    private static final Message MOVE = Command.OBJECT_MOVE.with(7, 0, List.of(1f, 0f, 0f), 1f, 0);
    private static final Message PARENT = Command.OBJECT_PARENT.with(7, 1);
    private static final Message LABEL = Command.HUD_TEXT.with(7, "hi", List.of(0f, 0f), 1f, List.of(1f, 1f, 1f, 1f));

    private SceneTest() {
    }

    public static void run(Suite suite) {
        suite.test("only the aspect that changed is sent", () ->
                equal(List.of(MOVE), between(List.of(PLACE, PARENT, LABEL), List.of(LABEL, PARENT, MOVE))));
        suite.test("what is left out is removed from its own family", () ->
                equal(List.of(Command.HUD_REMOVE.with(7)), between(List.of(PLACE, LABEL), List.of(PLACE))));
        suite.test("an object that loses an aspect starts anew", () ->
                equal(List.of(Command.OBJECT_REMOVE.with(7), PLACE), between(List.of(PLACE, PARENT), List.of(PLACE))));
        suite.test("a frame holds no events", () ->
                refuses(() -> between(List.of(), List.of(Command.SOUND_PLAY.with(1, 1f)))));
    }

    private static List<Message> between(List<Message> before, List<Message> after) {
        List<Message> sent = new ArrayList<>();
        Scene scene = new Scene(sent::add);
        scene.show(before);
        sent.clear();
        scene.show(after);
        return sent;
    }
}
