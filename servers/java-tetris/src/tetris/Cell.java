package tetris;

/** A place in a well, or a step between places. Column 0 is on the left and row 0 is at the bottom. */
record Cell(int column, int row) {
    Cell plus(Cell step) {
        return new Cell(column + step.column, row + step.row);
    }
}
