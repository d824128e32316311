package tetris;

/** A quarter of a piece. It keeps its id from the preview until its line is cleared, so a view can follow it. */
record Block(int id, Shape shape, Cell cell) {
    Block moved(Cell step) {
        return new Block(id, shape, cell.plus(step));
    }
}
