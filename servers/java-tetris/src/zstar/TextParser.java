package zstar;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/** Makes the lines of one text message into that message, or into its first fault (TEXT-18). */
final class TextParser {
    private static final Pattern FIELD = Pattern.compile("[^ \t]+");
    private static final long MAX_UINT32 = 0xFFFF_FFFFL;
    private static final long MAX_PORT = 0xFFFF;

    private final List<String> header;
    private final Queue<String> lines = new ArrayDeque<>();
    private long lineNumber;
    private boolean ranOutOfLines;

    TextParser(String headerLine, long lineNumber) {
        this.header = FIELD.matcher(headerLine).results().map(MatchResult::group).toList();
        this.lineNumber = lineNumber;
    }

    static boolean isBlank(String line) {
        return !FIELD.matcher(line).find();
    }

    String name() {
        return field(2);
    }

    void add(String line) {
        lines.add(line);
    }

    Optional<Fault> headerFault() {
        if (header.size() < 3 || header.size() > 4) {
            return Optional.of(fault(ErrorCode.BAD_HEADER, "a header is an address, a port, a name and a signature"));
        }
        try {
            TextValues.integer(field(0), 0, MAX_UINT32);
            TextValues.integer(field(1), 0, MAX_PORT);
        } catch (MalformedException e) {
            return Optional.of(fault(ErrorCode.BAD_HEADER, "bad address or port: " + e.getMessage()));
        }
        if (!Message.isName(name())) {
            return Optional.of(fault(ErrorCode.BAD_HEADER, "the third field is no name"));
        }
        return Optional.empty();
    }

    void deliverTo(Decoder.Listener listener) {
        Optional<Fault> headerFault = headerFault();
        Optional<Signature> signature = Signature.parse(field(3));
        if (headerFault.isPresent()) {
            listener.onFault(headerFault.get());
        } else if (signature.isEmpty()) {
            listener.onFault(fault(ErrorCode.BAD_SIGNATURE, "the fourth field is no signature"));
        } else {
            deliverValues(signature.get(), listener);
        }
    }

    private void deliverValues(Signature signature, Decoder.Listener listener) {
        List<Object> values = new ArrayList<>();
        for (Item item : signature.items()) {
            try {
                values.add(read(item));
            } catch (MalformedException e) {
                String cause = "item " + (values.size() + 1) + " (" + item + ") of " + name() + ": " + e.getMessage();
                listener.onFault(fault(ranOutOfLines ? ErrorCode.BAD_COUNT : ErrorCode.BAD_VALUE, cause));
                return;
            }
        }
        if (lines.isEmpty()) {
            listener.onMessage(new Message(name(), signature, values));
        } else {
            lineNumber++;
            listener.onFault(fault(ErrorCode.BAD_COUNT, "expected an empty line after the last value of " + name()));
        }
    }

    private Object read(Item item) throws MalformedException {
        if (!item.isArray()) {
            return TextValues.parse(item.scalar(), nextLine());
        }
        long count = item.isCounted() ? TextValues.integer(nextLine(), 0, MAX_UINT32) : item.length();
        List<Object> array = new ArrayList<>(); // Not sized by the count, which is only a claim (MSG-8).
        while (array.size() < count) {
            array.add(TextValues.parse(item.scalar(), nextLine()));
        }
        return array;
    }

    private String nextLine() throws MalformedException {
        lineNumber++;
        if (lines.isEmpty()) {
            ranOutOfLines = true;
            throw new MalformedException("a value is missing");
        }
        return lines.remove();
    }

    private String field(int index) {
        return index < header.size() ? header.get(index) : "";
    }

    private Fault fault(ErrorCode code, String cause) {
        return Fault.recoverable(code, "line " + lineNumber + ": " + cause, name());
    }
}
