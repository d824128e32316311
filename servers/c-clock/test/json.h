// Just enough JSON to read the standard's vectors and catalogue. Bad input fails a check.
#ifndef JSON_H
#define JSON_H

#include <stdint.h>

#include "wire/bytes.h"

struct json {
    struct buffer key;  // In an object.
    struct buffer text; // A string's content, or the spelling of a number or a word such as null.
    struct json *first; // Of an array or an object.
    struct json *next;
};

struct json *json_load(const char *folder, const char *file);
void json_free(struct json *json);

// NULL if there is no such member.
const struct json *json_find(const struct json *object, const char *key);
// These require the member.
const struct json *json_get(const struct json *object, const char *key);
struct span json_text(const struct json *object, const char *key);
int64_t json_integer(const struct json *object, const char *key);

// Adds the bytes of a vector, which has either `input` or `hex`.
void json_add_input(struct buffer *out, const struct json *vector);

#endif
