package zstar;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Enough JSON to read the standard's files, which it trusts to be well-formed. */
record Json(Object value) {
    private static final Pattern TOKEN = Pattern.compile("\"(?:[^\"\\\\]++|\\\\.)*+\"|[\\[\\]{}]|[-+.\\w]+");
    private static final Pattern ESCAPE = Pattern.compile("\\\\(u....|.)");

    static Json spec(String file) throws IOException {
        Queue<String> tokens = new ArrayDeque<>();
        TOKEN.matcher(Files.readString(Path.of("../../spec", file))).results().map(MatchResult::group)
                .forEach(tokens::add);
        return new Json(parse(tokens));
    }

    Json get(String key) {
        return new Json(((Map<?, ?>) value).get(key));
    }

    boolean has(String key) {
        return get(key).value != null;
    }

    String string(String key) {
        return (String) get(key).value;
    }

    long integer(String key) {
        return has(key) ? ((Double) get(key).value).longValue() : 0;
    }

    List<Json> list() {
        return ((List<?>) value).stream().map(Json::new).toList();
    }

    private static Object parse(Queue<String> tokens) {
        String token = tokens.remove();
        return switch (token.charAt(0)) {
            case '[' -> parseArray(tokens);
            case '{' -> parseObject(tokens);
            case '"' -> ESCAPE.matcher(token.substring(1, token.length() - 1)).replaceAll(Json::unescape);
            case 'n' -> null;
            case 't', 'f' -> Boolean.valueOf(token);
            default -> Double.valueOf(token);
        };
    }

    private static List<Object> parseArray(Queue<String> tokens) {
        List<Object> array = new ArrayList<>();
        while (!"]".equals(tokens.element())) {
            array.add(parse(tokens));
        }
        tokens.remove();
        return array;
    }

    private static Map<Object, Object> parseObject(Queue<String> tokens) {
        Map<Object, Object> members = new HashMap<>();
        while (!"}".equals(tokens.element())) {
            members.put(parse(tokens), parse(tokens));
        }
        tokens.remove();
        return members;
    }

    private static String unescape(MatchResult match) {
        String escape = match.group(1);
        char unit = escape.length() > 1
                ? (char) HexFormat.fromHexDigits(escape.substring(1))
                : "\"\\/\b\f\n\r\t".charAt("\"\\/bfnrt".indexOf(escape));
        return Matcher.quoteReplacement(String.valueOf(unit));
    }
}
