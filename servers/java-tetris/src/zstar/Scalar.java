package zstar;

import java.util.Arrays;
import java.util.Optional;

/** The six types of a single value, each with its letter in a signature. */
enum Scalar {
    INT('i'), LONG('l'), FLOAT('f'), DOUBLE('d'), STRING('s'), BYTES('b');

    private final char letter;

    Scalar(char letter) {
        this.letter = letter;
    }

    static Optional<Scalar> of(char letter) {
        return Arrays.stream(values()).filter(scalar -> scalar.letter == letter).findFirst();
    }

    char letter() {
        return letter;
    }

    boolean accepts(Object value) {
        return switch (this) {
            case INT -> value instanceof Integer;
            case LONG -> value instanceof Long;
            case FLOAT -> value instanceof Float number && Float.isFinite(number);
            case DOUBLE -> value instanceof Double number && Double.isFinite(number);
            case STRING -> value instanceof String text && Utf8.canEncode(text);
            case BYTES -> value instanceof byte[];
        };
    }
}
