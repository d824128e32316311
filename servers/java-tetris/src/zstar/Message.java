package zstar;

import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/**
 * A well-formed message. Each value is an Integer, Long, Float, Double, String or byte[], or a List of one of those.
 * There is no address and no port, since a direct connection ignores them (CONN-11).
 */
public record Message(String name, Signature signature, List<Object> values) {
    /** The most bytes that a message takes on the wire (MSG-5, MSG-9). */
    static final int MAX_BYTES = 65_536;

    private static final Pattern NAME = Pattern.compile("[A-Za-z][A-Za-z0-9_.-]{0,63}");

    /** Throws IllegalArgumentException for parts that no writer may write (MSG-1). */
    public Message {
        if (!isName(name) || !fits(signature.items(), values)) {
            throw new IllegalArgumentException("not a message: " + name + " " + signature + " " + values);
        }
        values = List.copyOf(values);
    }

    /** Makes a message of any name. For those of the catalogue, {@link Command#with} is shorter. */
    public static Message of(String name, String signature, Object... values) {
        Signature parsed = Signature.parse(signature)
                .orElseThrow(() -> new IllegalArgumentException("not a signature: " + signature));
        return new Message(name, parsed, List.of(values));
    }

    static boolean isName(String text) {
        return NAME.matcher(text).matches();
    }

    int integer(int index) {
        return (Integer) values.get(index);
    }

    String string(int index) {
        return (String) values.get(index);
    }

    List<String> strings(int index) {
        return ((List<?>) values.get(index)).stream().map(String.class::cast).toList();
    }

    private static boolean fits(List<Item> items, List<Object> values) {
        return items.size() == values.size()
                && IntStream.range(0, items.size()).allMatch(i -> items.get(i).accepts(values.get(i)));
    }
}
