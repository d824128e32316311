package zstar;

import java.io.ByteArrayOutputStream;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;

/** Cuts a text stream into lines, and hands those of each message to a {@link TextParser}. */
final class TextDecoder implements Decoder {
    private static final byte[] BYTE_ORDER_MARK = "\uFEFF".getBytes(StandardCharsets.UTF_8);

    private final Listener listener;
    private final ByteArrayOutputStream line = new ByteArrayOutputStream();
    private long streamBytes;
    private int messageBytes;
    private long lineNumber = 1;
    private boolean sawHeader;
    /** Null between messages. */
    private TextParser parser;

    TextDecoder(Listener listener) {
        this.listener = listener;
    }

    @Override
    public void accept(byte next) {
        streamBytes++;
        messageBytes++;
        if (messageBytes > Message.MAX_BYTES) {
            listener.onFault(Fault.tooLarge("line " + lineNumber));
        } else if (next == '\n') {
            endLine(takeLine());
        } else {
            line.write(next);
            skipByteOrderMark();
        }
    }

    @Override
    public void finish() {
        String last = takeLine();
        if (parser == null && !TextParser.isBlank(last)) {
            parser = new TextParser(last, lineNumber);
        }
        if (parser != null) {
            String explanation = "line " + lineNumber + ": the input ends before the message's empty line";
            listener.onFault(Fault.recoverable(ErrorCode.BAD_COUNT, explanation, parser.name()));
        }
    }

    private void skipByteOrderMark() {
        if (streamBytes == BYTE_ORDER_MARK.length && Arrays.equals(line.toByteArray(), BYTE_ORDER_MARK)) {
            line.reset();
            messageBytes = 0;
        }
    }

    /** Gives one char for each byte. Only a line that turns out to be a string has to be UTF-8. */
    private String takeLine() {
        String text = line.toString(StandardCharsets.ISO_8859_1);
        line.reset();
        return text.endsWith("\r") ? text.substring(0, text.length() - 1) : text;
    }

    private void endLine(String text) {
        if (parser == null) {
            if (!TextParser.isBlank(text)) {
                startMessage(text);
            }
        } else if (text.isEmpty()) {
            parser.deliverTo(listener);
            parser = null;
        } else {
            parser.add(text);
        }
        if (parser == null) {
            messageBytes = 0;
        }
        lineNumber++;
    }

    private void startMessage(String header) {
        parser = new TextParser(header, lineNumber);
        if (!sawHeader) {
            // CONN-16: this peer speaks something else, such as HTTP.
            parser.headerFault().ifPresent(fault -> listener.onFault(Fault.fatal(fault.code(), fault.explanation())));
        }
        sawHeader = true;
    }
}
