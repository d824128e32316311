package zstar;

import java.util.List;

/** One item of a signature: a scalar, or an array of one kind of scalar. */
record Item(Scalar scalar, int length) {
    /** The length of an item that is no array. */
    static final int SINGLE = 0;
    /** The length of an array that carries its own count. */
    static final int COUNTED = -1;

    boolean isArray() {
        return length != SINGLE;
    }

    boolean isCounted() {
        return length == COUNTED;
    }

    boolean accepts(Object value) {
        if (!isArray()) {
            return scalar.accepts(value);
        }
        return value instanceof List<?> list
                && (isCounted() || list.size() == length)
                && list.stream().allMatch(scalar::accepts);
    }

    @Override
    public String toString() {
        return switch (length) {
            case SINGLE -> String.valueOf(scalar.letter());
            case COUNTED -> "[*" + scalar.letter();
            default -> "[" + length + scalar.letter();
        };
    }
}
