package zstar;

import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;
import java.util.Optional;
import java.util.function.DoublePredicate;
import java.util.stream.Stream;

/**
 * The shortest decimal that reads back as a given number (TEXT-14). Before Java 19, toString can give more digits than
 * that: 2e23 comes out as 1.9999999999999998E23.
 */
final class Decimals {
    private static final int FLOAT_DIGITS = 9;
    private static final int DOUBLE_DIGITS = 17;
    private static final int MIN_PLAIN_EXPONENT = -6;
    private static final int MAX_PLAIN_EXPONENT = 20;

    private Decimals() {
    }

    static String shortest(float value) {
        return shortest(value, FLOAT_DIGITS, parsed -> (float) parsed == value);
    }

    static String shortest(double value) {
        return shortest(value, DOUBLE_DIGITS, parsed -> parsed == value);
    }

    private static String shortest(double value, int maxDigits, DoublePredicate readsBack) {
        if (value == 0) {
            return Math.copySign(1, value) < 0 ? "-0" : "0";
        }
        BigDecimal exact = new BigDecimal(value);
        BigDecimal best = exact.round(new MathContext(maxDigits, RoundingMode.HALF_EVEN));
        // If some number of digits is enough then so is any more, which allows a binary search.
        int tooFew = 0;
        int enough = best.precision();
        while (enough - tooFew > 1) {
            int digits = (tooFew + enough) / 2;
            Optional<BigDecimal> shorter = round(exact, digits, readsBack);
            if (shorter.isPresent()) {
                best = shorter.get();
                enough = digits;
            } else {
                tooFew = digits;
            }
        }
        return spell(best.stripTrailingZeros());
    }

    /** Tries the nearer neighbour first. At a power of two the gaps differ, so the farther can be the only one. */
    private static Optional<BigDecimal> round(BigDecimal exact, int digits, DoublePredicate readsBack) {
        return Stream.of(RoundingMode.HALF_EVEN, RoundingMode.DOWN, RoundingMode.UP)
                .map(mode -> exact.round(new MathContext(digits, mode)))
                .filter(candidate -> readsBack.test(Double.parseDouble(candidate.toString())))
                .findFirst();
    }

    private static String spell(BigDecimal decimal) {
        int exponent = decimal.precision() - decimal.scale() - 1;
        if (exponent >= MIN_PLAIN_EXPONENT && exponent <= MAX_PLAIN_EXPONENT) {
            return decimal.toPlainString();
        }
        return decimal.scaleByPowerOfTen(-exponent).toPlainString() + (exponent > 0 ? "e+" : "e") + exponent;
    }
}
