package tetris;

import static testing.Suite.check;
import static testing.Suite.equal;

import java.util.EnumSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import testing.Suite;

/** The rules. */
public final class WellTest {
    private WellTest() {
    }

    public static void run(Suite suite) {
        suite.test("every seven pieces are the seven shapes", WellTest::bag);
        suite.test("the next piece is the one that comes", WellTest::nextPiece);
        suite.test("a turn goes clockwise, and can be undone", WellTest::turning);
        suite.test("a turn kicks off both walls and the floor", WellTest::kicks);
        suite.test("a turn with no room does nothing", WellTest::blockedTurn);
        suite.test("a hard drop lands on the ghost", WellTest::drops);
        suite.test("a piece falls, rests and locks", WellTest::gravity);
        suite.test("what is above a cleared line comes down", WellTest::clearing);
        suite.test("ten lines make a level that is faster and pays more", WellTest::levels);
        suite.test("a full well ends the game", WellTest::ending);
    }

    private static void bag() {
        Bag bag = new Bag(new Random(1));
        List<List<Shape>> deals = Stream.generate(() -> Stream.generate(bag).limit(7).toList()).limit(5).toList();
        deals.forEach(deal -> equal(EnumSet.allOf(Shape.class), EnumSet.copyOf(deal)));
        check(Set.copyOf(deals).size() > 1, "the order varies");
    }

    private static void nextPiece() {
        Well well = new Well(new Bag(new Random(2)));
        Piece next = well.next();
        well.hardDrop();
        equal(next, well.falling());
    }

    private static void turning() {
        Well well = new Well(() -> Shape.T);
        equal("3,18 4,18 4,19 5,18", cells(well.falling().blocks()));
        well.turn(1);
        equal("4,17 4,18 4,19 5,18", cells(well.falling().blocks()));
        well.turn(-1);
        equal("3,18 4,18 4,19 5,18", cells(well.falling().blocks()));
    }

    private static void kicks() {
        Well well = new Well(() -> Shape.I);
        well.turn(1);
        steer(well, 0);
        well.turn(-1);
        equal("0,18 1,18 2,18 3,18", cells(well.falling().blocks()));
        well.turn(-1);
        steer(well, 9);
        well.turn(1);
        equal("6,18 7,18 8,18 9,18", cells(well.falling().blocks()));
        repeat(Well.ROWS, well::softDrop);
        well.turn(1);
        equal("8,0 8,1 8,2 8,3", cells(well.falling().blocks()));
    }

    private static void blockedTurn() {
        Well well = new Well(() -> Shape.I);
        repeat(2, () -> dropUpright(well, 1));
        well.turn(1);
        steer(well, 0);
        repeat(Well.ROWS, well::softDrop);
        well.turn(1);
        equal("0,0 0,1 0,2 0,3", cells(well.falling().blocks()));
    }

    private static void drops() {
        Well well = new Well(() -> Shape.O);
        well.softDrop();
        equal(1L, well.score());
        List<Block> ghost = well.ghost().blocks();
        well.hardDrop();
        equal(ghost, well.stack());
        equal("4,0 4,1 5,0 5,1", cells(ghost));
        equal(1L + 2 * 17, well.score());
    }

    private static void gravity() {
        Well well = new Well(() -> Shape.O);
        well.takeEvents();
        well.advance(well.millisPerRow() - 1);
        equal(Set.of(), well.takeEvents());
        well.advance(1);
        equal("4,17 4,18 5,17 5,18", cells(well.falling().blocks()));
        well.advance(17 * well.millisPerRow());
        well.advance(Well.LOCK_MILLIS - 1);
        well.shift(1);
        equal(List.of(), well.stack());
        well.advance(1);
        equal("5,0 5,1 6,0 6,1", cells(well.stack()));
        equal(0L, well.score());
    }

    private static void clearing() {
        Well well = new Well(() -> Shape.I);
        for (int column : List.of(0, 4)) {
            steer(well, column);
            well.hardDrop();
        }
        dropUpright(well, 8);
        long before = well.score();
        dropUpright(well, 9);
        equal("8,0 8,1 8,2 9,0 9,1 9,2", cells(well.stack()));
        equal(1, well.lines());
        equal(2 * 16 + 100L, well.score() - before);
    }

    private static void levels() {
        Well well = new Well(() -> Shape.I);
        int firstPace = well.millisPerRow();
        for (int level : List.of(1, 1, 1, 2)) {
            equal(level, well.level());
            long before = well.score();
            for (int column = 0; column < Well.COLUMNS; column++) {
                dropUpright(well, column);
            }
            equal(List.of(), well.stack());
            equal(10 * 2 * 16 + 800L * level, well.score() - before);
        }
        check(well.millisPerRow() < firstPace, "level 2 is faster");
    }

    private static void ending() {
        Well well = new Well(() -> Shape.O);
        repeat(9, well::hardDrop);
        check(!well.isOver(), "there is room for one more");
        well.hardDrop();
        check(well.isOver() && well.takeEvents().contains(Well.Event.ENDED), "the game is over");
        well.shift(1);
        well.turn(1);
        well.softDrop();
        well.hardDrop();
        well.advance(10_000);
        equal(Set.of(), well.takeEvents());
    }

    private static void dropUpright(Well well, int column) {
        well.turn(1);
        steer(well, column);
        well.hardDrop();
    }

    /** Brings the piece's leftmost block to a column. */
    private static void steer(Well well, int column) {
        repeat(Well.COLUMNS, () -> well.shift(-1));
        repeat(column, () -> well.shift(1));
    }

    private static void repeat(int times, Runnable action) {
        for (int i = 0; i < times; i++) {
            action.run();
        }
    }

    private static String cells(List<Block> blocks) {
        return blocks.stream().map(block -> block.cell().column() + "," + block.cell().row()).sorted()
                .collect(Collectors.joining(" "));
    }
}
