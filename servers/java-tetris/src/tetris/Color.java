package tetris;

import java.util.List;

/** A colour in sRGB, with its opacity. */
record Color(float red, float green, float blue, float opacity) {
    static final Color WHITE = new Color(1, 1, 1, 1);
    static final Color GOLD = new Color(1, 0.85f, 0.4f, 1);
    static final Color STEEL = new Color(0.36f, 0.4f, 0.56f, 1);
    static final Color PALE = new Color(0.7f, 0.75f, 0.9f, 1);

    static Color of(Shape shape) {
        return switch (shape) {
            case I -> new Color(0.15f, 0.85f, 0.95f, 1);
            case J -> new Color(0.25f, 0.45f, 1, 1);
            case L -> new Color(1, 0.55f, 0.15f, 1);
            case O -> new Color(1, 0.85f, 0.2f, 1);
            case S -> new Color(0.3f, 0.85f, 0.35f, 1);
            case T -> new Color(0.7f, 0.35f, 0.95f, 1);
            case Z -> new Color(0.95f, 0.25f, 0.3f, 1);
        };
    }

    Color faded(float newOpacity) {
        return new Color(red, green, blue, newOpacity);
    }

    List<Float> rgba() {
        return List.of(red, green, blue, opacity);
    }
}
