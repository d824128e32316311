package tetris;

import java.util.List;
import java.util.stream.IntStream;

/** A shape in a well, placed by the bottom left corner of its square. Its number counts the pieces of a game. */
record Piece(int number, Shape shape, Cell corner, int turns) {
    Piece moved(Cell step) {
        return new Piece(number, shape, corner.plus(step), turns);
    }

    Piece turned(int clockwise) {
        return new Piece(number, shape, corner, turns + clockwise);
    }

    List<Block> blocks() {
        return IntStream.range(0, Shape.BLOCKS)
                .mapToObj(i -> new Block(number * Shape.BLOCKS + i, shape, corner.plus(shape.cell(i, turns))))
                .toList();
    }
}
