package tetris;

import java.util.ArrayList;
import java.util.List;

/** The seven tetrominoes, each drawn in the square inside which it turns. */
enum Shape {
    I("....", "####", "....", "...."),
    J("#..", "###", "..."),
    L("..#", "###", "..."),
    O("##", "##"),
    S(".##", "##.", "..."),
    T(".#.", "###", "..."),
    Z("##.", ".##", "...");

    static final int BLOCKS = 4;

    private final int size;
    private final List<Cell> cells = new ArrayList<>();

    Shape(String... picture) {
        size = picture.length;
        for (int line = 0; line < size; line++) {
            for (int column = 0; column < size; column++) {
                if (picture[line].charAt(column) == '#') {
                    cells.add(new Cell(column, size - 1 - line));
                }
            }
        }
    }

    int size() {
        return size;
    }

    /** Gives a block's place in the square after some quarter turns clockwise. */
    Cell cell(int block, int turns) {
        Cell cell = cells.get(block);
        for (int turn = 0; turn < Math.floorMod(turns, 4); turn++) {
            cell = new Cell(cell.row(), size - 1 - cell.column());
        }
        return cell;
    }
}
