// What a reader makes of the next stretch of its input: a message, or a fault.
#ifndef READING_H
#define READING_H

#include "message.h"

// A zeroed struct is a fresh reading. It borrows from the reader, so use it before more input is fed.
struct reading {
    struct message message; // After a fault only the name counts. It is empty if it could not be read.
    const char *fault;      // An error's code, or NULL.
    bool fatal;             // Nothing can be read after this fault.
    char explanation[128];

    // The storage behind `message`.
    struct value *values;
    size_t capacity;
    struct buffer strings;
};

// Values are added as they are read, never by a declared count (MSG-8).
void reading_add(struct reading *reading, struct value value);
// Records a fault at a line or an offset. Returns false, for the caller to pass on.
bool reading_fail(struct reading *reading, const char *code, const char *unit, uint64_t position, const char *cause);
void reading_free(struct reading *reading);

#endif
