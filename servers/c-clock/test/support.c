#include "support.h"

#include <stdio.h>
#include <stdlib.h>

static char case_name[128];

void name_case(struct span name) {
    (void)snprintf(case_name, sizeof case_name, "%.*s", (int)name.size, name.data);
}

_Noreturn void check_failed(const char *file, int line, const char *condition) {
    (void)fprintf(stderr, "%s:%d: failed: %s\n", file, line, condition);
    if (case_name[0] != '\0') (void)fprintf(stderr, "last case: %s\n", case_name);
    exit(EXIT_FAILURE);
}

void add_repeated(struct buffer *out, const char *string, size_t times) {
    while (times-- > 0) buffer_add_string(out, string);
}

void add_hex(struct buffer *out, struct span hex) {
    for (hex = span_trim(hex); hex.size >= 2; hex = span_trim(hex)) {
        struct span pair = span_take(&hex, 2);
        buffer_add_byte(out, (unsigned)strtoul((char[]){pair.data[0], pair.data[1], '\0'}, NULL, 16));
    }
}

// A linear congruential generator, with its strong high bits folded over the weak low ones.
uint64_t random_next(uint64_t *state) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return *state ^ *state >> 32;
}

size_t random_below(uint64_t *state, size_t limit) {
    return limit == 0 ? 0 : (size_t)(random_next(state) % limit);
}
