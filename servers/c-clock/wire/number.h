// Numbers in the text encoding. The program never calls setlocale, so the C library's decimal point stays a point.
#ifndef NUMBER_H
#define NUMBER_H

#include <stdint.h>

#include "bytes.h"

enum precision { FLOAT32, FLOAT64 };

// Reads a decimal integer (TEXT-7). The range must include 0.
bool integer_parse(struct span text, int64_t lowest, int64_t highest, int64_t *integer);
void integer_write(struct buffer *out, int64_t integer);

// Reads a decimal number, and rounds it to the nearest float (TEXT-8).
bool real_parse(struct span text, enum precision precision, double *real);
// Writes the fewest digits that read back the same (TEXT-14). The value must be finite, and exact in that precision.
void real_write(struct buffer *out, double real, enum precision precision);

#endif
