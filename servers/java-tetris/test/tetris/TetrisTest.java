package tetris;

import static testing.Suite.check;
import static testing.Suite.equal;
import static testing.Suite.refuses;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.IntConsumer;
import testing.Suite;
import zstar.Control;
import zstar.Message;
import zstar.Player;

/** The game around the rules, as its players meet it. */
public final class TetrisTest {
    private TetrisTest() {
    }

    private static final class FakePlayer implements Player {
        private final String name;
        private final List<Message> inbox = new ArrayList<>();
        private final Map<String, IntConsumer> controls = new HashMap<>();

        FakePlayer(String name) {
            this.name = name;
        }

        static FakePlayer join(Tetris game, String name) {
            FakePlayer player = new FakePlayer(name);
            game.onJoin(player);
            return player;
        }

        @Override
        public String name() {
            return name;
        }

        @Override
        public void send(Message message) {
            inbox.add(message);
        }

        @Override
        public void addControl(Control control, IntConsumer action) {
            controls.put(control.name(), action);
        }

        void use(String control, int value) {
            controls.get(control).accept(value);
        }

        List<String> takeNames() {
            List<String> names = inbox.stream().map(Message::name).toList();
            inbox.clear();
            return names;
        }

        boolean sees(String text) {
            return inbox.stream().anyMatch(message -> message.values().contains(text));
        }
    }

    public static void run(Suite suite) {
        suite.test("only what changed is sent, and only to its player", TetrisTest::changes);
        suite.test("holding up turns once", TetrisTest::heldTurn);
        suite.test("a score reaches others and latecomers, and outlives its game", TetrisTest::sharedScores);
        suite.test("fire restarts a finished game, after a pause", TetrisTest::restarting);
        suite.test("a held direction repeats after a pause", TetrisTest::autoRepeat);
        suite.test("the table has each name's best, in order", TetrisTest::bestScores);
        suite.test("the command line", TetrisTest::options);
    }

    private static void changes() {
        Tetris game = new Tetris(new Random(1));
        FakePlayer ada = FakePlayer.join(game, "ada");
        FakePlayer bob = FakePlayer.join(game, "bob");
        ada.inbox.clear();
        bob.inbox.clear();
        game.onTick(20);
        equal(List.of(), ada.takeNames());
        ada.use("generic.turn.x", 1);
        game.onTick(20);
        equal(Collections.nCopies(2 * Shape.BLOCKS, "objectMove"), ada.takeNames());
        equal(List.of(), bob.takeNames());
    }

    private static void heldTurn() {
        Tetris game = new Tetris(new Random(1));
        FakePlayer ada = FakePlayer.join(game, "ada");
        ada.use("generic.turn.y", 1);
        game.onTick(20);
        check(ada.takeNames().contains("soundPlay"), "the piece turned");
        ada.use("generic.turn.y", 1);
        game.onTick(500);
        equal(List.of(), ada.takeNames());
    }

    private static void sharedScores() {
        Tetris game = new Tetris(new Random(1));
        FakePlayer ada = FakePlayer.join(game, "ada");
        FakePlayer bob = FakePlayer.join(game, "bob");
        ada.use("generic.fire", 1);
        ada.use("tetris.restart", 1);
        game.onLeave(ada);
        game.onTick(20);
        check(bob.sees("BEST SCORES\n36  ada"), "bob sees the score");
        check(FakePlayer.join(game, "eve").sees("BEST SCORES\n36  ada"), "eve sees the score");
    }

    private static void restarting() {
        Tetris game = new Tetris(new Random(1));
        FakePlayer ada = FakePlayer.join(game, "ada");
        for (int i = 0; i < Well.ROWS; i++) {
            ada.use("generic.fire", 1);
        }
        game.onTick(Seat.RESTART_PAUSE_MILLIS);
        check(ada.sees("GAME OVER"), "the game is over");
        ada.inbox.clear();
        ada.use("generic.fire", 1);
        game.onTick(20);
        check(ada.sees("SCORE\n0") && ada.takeNames().contains("hudRemove"), "a new game has begun");
    }

    private static void autoRepeat() {
        List<Integer> steps = new ArrayList<>();
        AutoRepeat key = new AutoRepeat(100, 10, steps::add);
        key.hold(-1);
        key.advance(99);
        equal(List.of(-1), steps);
        key.advance(11);
        key.hold(1);
        key.hold(0);
        key.advance(1000);
        equal(List.of(-1, -1, -1, 1), steps);
    }

    private static void bestScores() {
        BestScores best = BestScores.NONE.with("ada", 5).with("bob", 9).with("ada", 9).with("bob", 2).with("eve", 0);
        equal(List.of(new BestScores.Entry("bob", 9), new BestScores.Entry("ada", 9)), best.entries());
        for (int score = 10; score < 30; score++) {
            best = best.with("player" + score, score);
        }
        equal(BestScores.PLACES, best.entries().size());
        equal(29L, best.entries().get(0).score());
    }

    private static void options() {
        equal(new Options("127.0.0.1", 7777), Options.parse());
        equal("zstar://[::1]:5/", Options.parse("--port", "0", "--host", "::1").url(5));
        refuses(() -> Options.parse("--port"));
        refuses(() -> Options.parse("--port", "65536"));
        refuses(() -> Options.parse("--colour"));
    }
}
