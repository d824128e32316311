package zstar;

import java.nio.charset.StandardCharsets;
import java.util.Base64;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** One scalar as one line of text (TEXT-7 to TEXT-16). */
final class TextValues {
    // Java's parsers take more than the protocol does: other scripts' digits, "NaN", "1f", "0x1p3".
    // The quantifiers are possessive, so that a long bad line fails in linear time.
    private static final Pattern INTEGER = Pattern.compile("[ \t]*+([+-]?[0-9]++)[ \t]*+");
    private static final Pattern DECIMAL =
            Pattern.compile("[ \t]*+([+-]?(?:[0-9]++\\.?[0-9]*+|\\.[0-9]++)(?:[eE][+-]?[0-9]++)?)[ \t]*+");
    private static final String NO_BYTES = "\"\"";

    private TextValues() {
    }

    /** Reads a line in which each char stands for one byte. */
    static Object parse(Scalar scalar, String line) throws MalformedException {
        Object value = switch (scalar) {
            case INT -> (int) integer(line, Integer.MIN_VALUE, Integer.MAX_VALUE);
            case LONG -> integer(line, Long.MIN_VALUE, Long.MAX_VALUE);
            case FLOAT -> (float) decimal(line); // TEXT-8 rounds twice, which Float.parseFloat does not.
            case DOUBLE -> decimal(line);
            case STRING -> Quoting.read(Utf8.decode(line.getBytes(StandardCharsets.ISO_8859_1)));
            case BYTES -> bytes(line);
        };
        if (value instanceof Number && !scalar.accepts(value)) {
            throw new MalformedException("the number is too large");
        }
        return value;
    }

    static String format(Scalar scalar, Object value) {
        return switch (scalar) {
            case INT, LONG -> value.toString();
            case FLOAT -> Decimals.shortest((float) value);
            case DOUBLE -> Decimals.shortest((double) value);
            case STRING -> Quoting.write((String) value);
            case BYTES -> base64((byte[]) value);
        };
    }

    static long integer(String line, long min, long max) throws MalformedException {
        Matcher matcher = INTEGER.matcher(line);
        if (!matcher.matches()) {
            throw new MalformedException("expected an integer");
        }
        long value;
        try {
            value = Long.parseLong(matcher.group(1));
        } catch (NumberFormatException e) {
            throw outOfRange(min, max);
        }
        if (value < min || value > max) {
            throw outOfRange(min, max);
        }
        return value;
    }

    private static MalformedException outOfRange(long min, long max) {
        return new MalformedException("expected an integer from " + min + " to " + max);
    }

    private static double decimal(String line) throws MalformedException {
        Matcher matcher = DECIMAL.matcher(line);
        if (!matcher.matches()) {
            throw new MalformedException("expected a number, such as 1.5");
        }
        return Double.parseDouble(matcher.group(1));
    }

    private static byte[] bytes(String line) throws MalformedException {
        if (NO_BYTES.equals(line)) {
            return new byte[0];
        }
        if (line.length() % 4 != 0) {
            throw new MalformedException("expected padded base64");
        }
        try {
            return Base64.getDecoder().decode(line);
        } catch (IllegalArgumentException e) {
            throw new MalformedException("expected base64");
        }
    }

    private static String base64(byte[] bytes) {
        return bytes.length == 0 ? NO_BYTES : Base64.getEncoder().encodeToString(bytes);
    }
}
