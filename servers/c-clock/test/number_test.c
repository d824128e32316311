#include "wire/number.h"

#include <math.h>
#include <string.h>

#include "support.h"

static void check_spelling(double real, enum precision precision, const char *expected) {
    name_case(span_of(expected));
    struct buffer text = {0};
    real_write(&text, real, precision);
    CHECK(span_is(buffer_span(&text), expected));
    buffer_free(&text);
}

static void check_round_trip(double real, enum precision precision) {
    if (!isfinite(real)) return;
    struct buffer text = {0};
    real_write(&text, real, precision);
    name_case(buffer_span(&text));
    double read;
    CHECK(real_parse(buffer_span(&text), precision, &read) && read == real);
    buffer_free(&text);
}

int main(void) {
    // The nearest decimal of this length does not read back, but the one above it does.
    check_spelling(0x1p-44, FLOAT64, "5.684341886080802e-14");
    check_spelling(0x1p87, FLOAT32, "1.5474251e+26");
    check_spelling(1e23, FLOAT64, "1e+23");
    check_spelling(-0.00123, FLOAT64, "-0.00123");

    uint64_t seed = 1;
    for (int i = 0; i < 5000; i++) {
        uint64_t bits = random_next(&seed);
        double wide;
        float narrow;
        memcpy(&wide, &bits, sizeof wide);
        memcpy(&narrow, &bits, sizeof narrow);
        check_round_trip(wide, FLOAT64);
        check_round_trip(narrow, FLOAT32);
    }
    return 0;
}
