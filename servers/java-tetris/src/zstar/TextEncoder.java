package zstar;

import java.nio.charset.StandardCharsets;
import java.util.Iterator;
import java.util.List;
import java.util.StringJoiner;

/** Writes a message as canonical text. */
final class TextEncoder {
    private TextEncoder() {
    }

    static byte[] encode(Message message) {
        StringJoiner lines = new StringJoiner("\n", "", "\n\n");
        lines.add(("0 0 " + message.name() + " " + message.signature()).stripTrailing());
        Iterator<Object> values = message.values().iterator();
        for (Item item : message.signature().items()) {
            List<?> scalars = item.isArray() ? (List<?>) values.next() : List.of(values.next());
            if (item.isCounted()) {
                lines.add(Integer.toString(scalars.size()));
            }
            scalars.forEach(value -> lines.add(TextValues.format(item.scalar(), value)));
        }
        return lines.toString().getBytes(StandardCharsets.UTF_8);
    }
}
