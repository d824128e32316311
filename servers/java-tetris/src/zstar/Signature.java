package zstar;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** The types of a message's values, such as {@code ii[3f}. */
record Signature(List<Item> items) {
    private static final int MAX_CHARACTERS = 255;
    private static final int MAX_ARRAY_LENGTH = 65_535;
    private static final Pattern ITEM = Pattern.compile("(?:\\[(\\*|[1-9][0-9]{0,4}))?([a-z])");

    static Optional<Signature> parse(String text) {
        if (text.length() > MAX_CHARACTERS) {
            return Optional.empty();
        }
        List<Item> items = new ArrayList<>();
        Matcher matcher = ITEM.matcher(text);
        for (int start = 0; start < text.length(); start = matcher.end()) {
            if (!matcher.region(start, text.length()).lookingAt()) {
                return Optional.empty();
            }
            int length = length(matcher.group(1));
            Optional<Scalar> scalar = Scalar.of(matcher.group(2).charAt(0));
            if (scalar.isEmpty() || length > MAX_ARRAY_LENGTH) {
                return Optional.empty();
            }
            items.add(new Item(scalar.get(), length));
        }
        return Optional.of(new Signature(List.copyOf(items)));
    }

    private static int length(String afterBracket) {
        if (afterBracket == null) {
            return Item.SINGLE;
        }
        return "*".equals(afterBracket) ? Item.COUNTED : Integer.parseInt(afterBracket);
    }

    @Override
    public String toString() {
        return items.stream().map(Item::toString).collect(Collectors.joining());
    }
}
