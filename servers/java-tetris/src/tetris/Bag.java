package tetris;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.function.Supplier;

/** Deals all seven shapes in a random order, again and again, so that none is ever long in coming. */
final class Bag implements Supplier<Shape> {
    private final Random random;
    private final List<Shape> shapes = new ArrayList<>();

    Bag(Random random) {
        this.random = random;
    }

    @Override
    public Shape get() {
        if (shapes.isEmpty()) {
            Collections.addAll(shapes, Shape.values());
            Collections.shuffle(shapes, random);
        }
        return shapes.remove(shapes.size() - 1);
    }
}
