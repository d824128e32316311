package zstar;

import java.nio.CharBuffer;
import java.util.HexFormat;

/** A string as a line of text: itself where that is safe, and otherwise a JSON literal (TEXT-9, TEXT-15). */
final class Quoting {
    private static final String ESCAPED = "\"\\\b\t\n\f\r";
    private static final String ESCAPE_LETTERS = "\"\\btnfr";

    private Quoting() {
    }

    static String write(String text) {
        if (!needsQuotes(text)) {
            return text;
        }
        StringBuilder line = new StringBuilder("\"");
        for (char next : text.toCharArray()) {
            int escape = ESCAPED.indexOf(next);
            if (escape >= 0) {
                line.append('\\').append(ESCAPE_LETTERS.charAt(escape));
            } else if (next < ' ') {
                line.append("\\u").append(HexFormat.of().toHexDigits(next));
            } else {
                line.append(next);
            }
        }
        return line.append('"').toString();
    }

    static String read(String line) throws MalformedException {
        if (!line.startsWith("\"")) {
            return line;
        }
        CharBuffer rest = CharBuffer.wrap(line, 1, line.length());
        StringBuilder unquoted = new StringBuilder();
        for (char next = take(rest); next != '"'; next = take(rest)) {
            if (next < ' ') {
                throw new MalformedException("a control character inside quotes needs an escape");
            }
            unquoted.append(next == '\\' ? unescape(rest) : next);
        }
        if (rest.hasRemaining()) {
            throw new MalformedException("something follows the closing quote");
        }
        String text = unquoted.toString();
        if (!Utf8.canEncode(text)) {
            throw new MalformedException("an escaped surrogate lacks its other half");
        }
        return text;
    }

    private static boolean needsQuotes(String text) {
        return text.isEmpty() || text.startsWith("\"") || text.startsWith(" ") || text.endsWith(" ")
                || text.chars().anyMatch(unit -> unit < ' ');
    }

    private static char unescape(CharBuffer rest) throws MalformedException {
        char letter = take(rest);
        int escape = ESCAPE_LETTERS.indexOf(letter);
        if (escape >= 0) {
            return ESCAPED.charAt(escape);
        }
        if (letter == '/') {
            return letter;
        }
        if (letter != 'u') {
            throw new MalformedException("unknown escape");
        }
        String digits = String.valueOf(new char[] {take(rest), take(rest), take(rest), take(rest)});
        if (!digits.chars().allMatch(HexFormat::isHexDigit)) {
            throw new MalformedException("expected four hexadecimal digits in an escape");
        }
        return (char) HexFormat.fromHexDigits(digits);
    }

    private static char take(CharBuffer rest) throws MalformedException {
        if (!rest.hasRemaining()) {
            throw new MalformedException("the closing quote is missing");
        }
        return rest.get();
    }
}
