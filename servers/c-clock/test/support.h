// What the test programs share.
#ifndef SUPPORT_H
#define SUPPORT_H

#include <stdint.h>

#include "wire/bytes.h"

// A failed check prints its place and the case that was named last, and ends the program.
#define CHECK(condition) ((condition) ? (void)0 : check_failed(__FILE__, __LINE__, #condition))
_Noreturn void check_failed(const char *file, int line, const char *condition);
void name_case(struct span name);

// A string literal, with any zero bytes in it.
#define BYTES(literal) ((struct span){literal, sizeof(literal) - 1})

void add_repeated(struct buffer *out, const char *string, size_t times);
// Adds the bytes that pairs of hexadecimal digits stand for. Spaces are ignored.
void add_hex(struct buffer *out, struct span hex);

// The same seed gives the same numbers everywhere, unlike rand().
uint64_t random_next(uint64_t *state);
size_t random_below(uint64_t *state, size_t limit);

#endif
