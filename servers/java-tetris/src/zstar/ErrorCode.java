package zstar;

import java.util.Locale;

/** The codes of an {@code error} message. */
enum ErrorCode {
    BAD_HEADER, BAD_SIGNATURE, BAD_VALUE, BAD_COUNT, BAD_FRAME, WRONG_SIGNATURE, NOT_ALLOWED, INTERNAL,
    TOO_LARGE, REFUSED, TIMEOUT, TOO_SLOW;

    Message because(String explanation) {
        return Command.ERROR.with(toString(), explanation);
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}
