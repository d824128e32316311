#include "reading.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

void reading_add(struct reading *reading, struct value value) {
    if (reading->message.value_count == reading->capacity) {
        reading->capacity = reading->capacity * 2 + 8;
        reading->values = reallocate(reading->values, reading->capacity * sizeof value);
        reading->message.values = reading->values;
    }
    reading->values[reading->message.value_count++] = value;
}

bool reading_fail(struct reading *reading, const char *code, const char *unit, uint64_t position, const char *cause) {
    reading->fault = code;
    (void)snprintf(reading->explanation, sizeof reading->explanation, "%s %" PRIu64 ": %s", unit, position, cause);
    return false;
}

void reading_free(struct reading *reading) {
    free(reading->values);
    buffer_free(&reading->strings);
    *reading = (struct reading){0};
}
