package tetris;

import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/** The rules of one game. It has no clock, no randomness and no output of its own. */
final class Well {
    static final int COLUMNS = 10;
    static final int ROWS = 20;
    /** How long a piece can still be steered after it has landed. */
    static final int LOCK_MILLIS = 500;

    private static final int LINES_PER_LEVEL = 10;
    private static final int FIRST_MILLIS_PER_ROW = 800;
    private static final int LEAST_MILLIS_PER_ROW = 40;
    private static final double SPEED_UP_PER_LEVEL = 1.25;
    private static final int SOFT_DROP_POINTS = 1;
    private static final int HARD_DROP_POINTS = 2;
    private static final List<Integer> POINTS_BY_LINES = List.of(0, 100, 300, 500, 800);
    private static final Cell DOWN = new Cell(0, -1);
    /** Where a turned piece tries to go, in order: nowhere, off a wall, off the floor. */
    private static final List<Cell> KICKS = List.of(new Cell(0, 0), new Cell(1, 0), new Cell(-1, 0), new Cell(0, 1));
    private static final List<Cell> LONG_KICKS = List.of(
            new Cell(0, 0), new Cell(1, 0), new Cell(-1, 0), new Cell(2, 0), new Cell(-2, 0),
            new Cell(0, 1), new Cell(0, 2));

    private final Supplier<Shape> shapes;
    private final Map<Cell, Block> stack = new LinkedHashMap<>();
    private final Set<Event> events = EnumSet.of(Event.MOVED);
    private Piece falling;
    private Piece next;
    private long score;
    private int lines;
    private boolean over;
    private int fallingMillis;
    private int restingMillis;

    /** Every change to what a player sees comes with one of these at least. */
    enum Event { MOVED, TURNED, LOCKED, CLEARED, ENDED }

    Well(Supplier<Shape> shapes) {
        this.shapes = shapes;
        falling = deal(0);
        next = deal(1);
    }

    List<Block> stack() {
        return List.copyOf(stack.values());
    }

    Piece falling() {
        return falling;
    }

    Piece next() {
        return next;
    }

    /** Gives the falling piece where a hard drop would put it. */
    Piece ghost() {
        Piece ghost = falling;
        while (canFall(ghost)) {
            ghost = ghost.moved(DOWN);
        }
        return ghost;
    }

    long score() {
        return score;
    }

    int lines() {
        return lines;
    }

    int level() {
        return 1 + lines / LINES_PER_LEVEL;
    }

    boolean isOver() {
        return over;
    }

    int millisPerRow() {
        return (int) Math.max(LEAST_MILLIS_PER_ROW, FIRST_MILLIS_PER_ROW / Math.pow(SPEED_UP_PER_LEVEL, level() - 1));
    }

    /** Gives what has happened since the last call. */
    Set<Event> takeEvents() {
        Set<Event> taken = EnumSet.copyOf(events);
        events.clear();
        return taken;
    }

    /** Moves the piece one column: -1 is left and 1 is right. */
    void shift(int direction) {
        tryMove(falling.moved(new Cell(direction, 0)));
    }

    /** Turns the piece by a quarter: 1 is clockwise and -1 is the other way. */
    void turn(int direction) {
        Piece turned = falling.turned(direction);
        for (Cell kick : turned.shape() == Shape.I ? LONG_KICKS : KICKS) {
            if (tryMove(turned.moved(kick))) {
                events.add(Event.TURNED);
                return;
            }
        }
    }

    void softDrop() {
        if (tryMove(falling.moved(DOWN))) {
            score += SOFT_DROP_POINTS;
            fallingMillis = 0;
        }
    }

    void hardDrop() {
        if (over) {
            return;
        }
        while (tryMove(falling.moved(DOWN))) {
            score += HARD_DROP_POINTS;
        }
        lock();
    }

    /** Lets gravity work. A piece has one lock delay in all, however often it lands. */
    void advance(int millis) {
        if (over) {
            return;
        }
        if (canFall(falling)) {
            fallingMillis += millis;
            while (fallingMillis >= millisPerRow()) {
                fallingMillis -= millisPerRow();
                tryMove(falling.moved(DOWN));
            }
        } else {
            restingMillis += millis;
            if (restingMillis >= LOCK_MILLIS) {
                lock();
            }
        }
    }

    private Piece deal(int number) {
        Shape shape = shapes.get();
        return new Piece(number, shape, new Cell((COLUMNS - shape.size()) / 2, ROWS - shape.size()), 0);
    }

    private boolean tryMove(Piece moved) {
        if (over || !fits(moved)) {
            return false;
        }
        falling = moved;
        events.add(Event.MOVED);
        return true;
    }

    private boolean canFall(Piece piece) {
        return fits(piece.moved(DOWN));
    }

    private boolean fits(Piece piece) {
        return piece.blocks().stream().map(Block::cell).allMatch(this::isFree);
    }

    /** The well is open at the top, so that a new piece has room to turn. */
    private boolean isFree(Cell cell) {
        return cell.column() >= 0 && cell.column() < COLUMNS && cell.row() >= 0 && !stack.containsKey(cell);
    }

    private void lock() {
        falling.blocks().forEach(this::settle);
        events.add(Event.LOCKED);
        clearLines();
        fallingMillis = 0;
        restingMillis = 0;
        over = !fits(next) || stack.keySet().stream().anyMatch(cell -> cell.row() >= ROWS);
        if (over) {
            events.add(Event.ENDED);
        } else {
            falling = next;
            next = deal(falling.number() + 1);
        }
    }

    private void clearLines() {
        List<Integer> fullRows = falling.blocks().stream()
                .map(block -> block.cell().row()).distinct().filter(this::isFull).toList();
        if (fullRows.isEmpty()) {
            return;
        }
        List<Block> survivors = stack().stream().filter(block -> !fullRows.contains(block.cell().row())).toList();
        stack.clear();
        for (Block block : survivors) {
            int clearedBelow = (int) fullRows.stream().filter(row -> row < block.cell().row()).count();
            settle(block.moved(new Cell(0, -clearedBelow)));
        }
        score += (long) POINTS_BY_LINES.get(fullRows.size()) * level();
        lines += fullRows.size();
        events.add(Event.CLEARED);
    }

    private boolean isFull(int row) {
        return IntStream.range(0, COLUMNS).allMatch(column -> stack.containsKey(new Cell(column, row)));
    }

    private void settle(Block block) {
        stack.put(block.cell(), block);
    }
}
