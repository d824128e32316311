#include "number.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static struct span take_digits(struct span *text) {
    size_t count = 0;
    while (count < text->size && text->data[count] >= '0' && text->data[count] <= '9') count++;
    return span_take(text, count);
}

// Removes a leading sign, and returns true if it was a minus.
static bool take_sign(struct span *text) {
    return !span_skip(text, "+") && span_skip(text, "-");
}

bool integer_parse(struct span text, int64_t lowest, int64_t highest, int64_t *integer) {
    text = span_trim(text);
    bool negative = take_sign(&text);
    struct span digits = take_digits(&text);
    if (digits.size == 0 || text.size > 0) return false;

    int64_t negated = 0; // Counts downwards, since INT64_MIN has no positive twin.
    for (size_t i = 0; i < digits.size; i++) {
        int digit = digits.data[i] - '0';
        if (negated < (INT64_MIN + digit) / 10) return false;
        negated = negated * 10 - digit;
    }
    if (negated < (negative ? lowest : -highest)) return false;
    *integer = negative ? negated : -negated;
    return true;
}

void integer_write(struct buffer *out, int64_t integer) {
    char text[24];
    (void)snprintf(text, sizeof text, "%" PRId64, integer);
    buffer_add_string(out, text);
}

// strtod alone would also take hexadecimal, "inf" and "nan".
static bool is_decimal(struct span text) {
    take_sign(&text);
    size_t digits = take_digits(&text).size;
    if (span_skip(&text, ".")) digits += take_digits(&text).size;
    if (span_skip(&text, "e") || span_skip(&text, "E")) {
        take_sign(&text);
        if (take_digits(&text).size == 0) return false;
    }
    return digits > 0 && text.size == 0;
}

// A float32 is rounded twice, so strtof will not do.
static double round_decimal(const char *text, enum precision precision) {
    double real = strtod(text, NULL);
    return precision == FLOAT32 ? (float)real : real;
}

bool real_parse(struct span text, enum precision precision, double *real) {
    text = span_trim(text);
    if (!is_decimal(text)) return false;
    struct buffer terminated = {0};
    buffer_add(&terminated, text);
    buffer_add_byte(&terminated, '\0');
    *real = round_decimal(terminated.data, precision);
    buffer_free(&terminated);
    return isfinite(*real);
}

// digits * 10^exponent
struct decimal {
    uint64_t digits;
    int exponent;
};

static struct decimal nearest_decimal(double magnitude, int digit_count) {
    char text[32];
    (void)snprintf(text, sizeof text, "%.*e", digit_count - 1, magnitude);
    uint64_t digits = 0;
    const char *next = text;
    for (; *next != 'e'; next++) {
        if (*next != '.') digits = digits * 10 + (uint64_t)(*next - '0');
    }
    return (struct decimal){digits, (int)strtol(next + 1, NULL, 10) - (digit_count - 1)};
}

static bool reads_back(struct decimal decimal, double magnitude, enum precision precision) {
    char text[40];
    (void)snprintf(text, sizeof text, "%" PRIu64 "e%d", decimal.digits, decimal.exponent);
    return round_decimal(text, precision) == magnitude;
}

// If some number of digits is enough then so is any greater, which lets us bisect.
static struct decimal shortest_decimal(double magnitude, enum precision precision) {
    int too_few = 0;
    int enough = precision == FLOAT32 ? FLT_DECIMAL_DIG : DBL_DECIMAL_DIG;
    struct decimal best = nearest_decimal(magnitude, enough);
    while (enough - too_few > 1) {
        int count = (too_few + enough) / 2;
        struct decimal nearest = nearest_decimal(magnitude, count);
        // Floats lie twice as far apart above a power of two, so a farther decimal on that side can still read back.
        struct decimal above = {nearest.digits + 1, nearest.exponent};
        if (reads_back(nearest, magnitude, precision)) {
            best = nearest;
            enough = count;
        } else if (reads_back(above, magnitude, precision)) {
            best = above;
            enough = count;
        } else {
            too_few = count;
        }
    }
    return best;
}

static void add_zeros(struct buffer *out, int count) {
    for (int i = 0; i < count; i++) buffer_add_byte(out, '0');
}

static void add_with_point(struct buffer *out, struct span digits, size_t before_point) {
    buffer_add(out, span_take(&digits, before_point));
    if (digits.size > 0) buffer_add_byte(out, '.');
    buffer_add(out, digits);
}

void real_write(struct buffer *out, double real, enum precision precision) {
    if (signbit(real)) buffer_add_byte(out, '-');
    struct decimal decimal = shortest_decimal(fabs(real), precision);
    char text[24];
    int before_point = snprintf(text, sizeof text, "%" PRIu64, decimal.digits) + decimal.exponent;
    struct span digits = span_of(text);

    if (before_point > 21 || before_point < -5) {
        add_with_point(out, digits, 1);
        buffer_add_string(out, before_point > 0 ? "e+" : "e");
        integer_write(out, before_point - 1);
    } else if (before_point <= 0) {
        buffer_add_string(out, "0.");
        add_zeros(out, -before_point);
        buffer_add(out, digits);
    } else if (decimal.exponent < 0) {
        add_with_point(out, digits, (size_t)before_point);
    } else {
        buffer_add(out, digits);
        add_zeros(out, decimal.exponent);
    }
}
