package zstar;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/** What a client's {@code hello} or {@code olleh} asks for. The name is fit to show, but can be empty. */
record Greeting(String name, Map<String, String> options) {
    /** Stands in for a client that opens with some other message (CONN-4). */
    static final Greeting IMPLIED = new Greeting("", Map.of());

    private static final int MAX_NAME_LENGTH = 24;
    private static final Pattern UNPRINTABLE = Pattern.compile("[\\p{Cc}\\p{Cf}\\p{Zl}\\p{Zp}]");

    static Greeting of(Message message) {
        int items = message.values().size();
        String name = items > 0 ? message.string(0) : "";
        List<String> options = items > 1 ? message.strings(1) : List.of();
        return new Greeting(clean(name), split(options));
    }

    /** Removes control characters from the name, and limits its length (CONN-40). */
    private static String clean(String name) {
        int[] points = UNPRINTABLE.matcher(name).replaceAll("").strip().codePoints().limit(MAX_NAME_LENGTH).toArray();
        return new String(points, 0, points.length).strip();
    }

    /** Splits each option at its first "=". If a key repeats, the last value counts (CONN-7). */
    private static Map<String, String> split(List<String> options) {
        Map<String, String> values = new HashMap<>();
        for (String option : options) {
            String[] parts = option.split("=", 2);
            if (parts.length == 2) {
                values.put(parts[0], parts[1]);
            }
        }
        return values;
    }
}
