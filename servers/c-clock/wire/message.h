// Messages, their names and their signatures.
#ifndef MESSAGE_H
#define MESSAGE_H

#include <stdint.h>

#include "bytes.h"

// Every reader must take messages of this size (MSG-5).
enum { MAX_MESSAGE_SIZE = 65536 };

// The scalars are their letters in a signature.
enum type {
    TYPE_INT32 = 'i',
    TYPE_INT64 = 'l',
    TYPE_FLOAT32 = 'f',
    TYPE_FLOAT64 = 'd',
    TYPE_STRING = 's',
    TYPE_BYTES = 'b',
    TYPE_COUNT = '*', // What opens a `[*` array.
};

struct value {
    enum type type;
    union {
        int64_t integer;
        double real;
        struct span bytes;
    };
};

// A message owns nothing. Its values lie flat, as on the wire: `s[*s` is a string, a count and that many strings.
// It has no address or port, since those mean nothing on a direct connection (CONN-11).
struct message {
    struct span name;
    struct span signature;
    const struct value *values;
    size_t value_count;
};

// Literals that last until the end of their block, such as MESSAGE("chatMSG", "si", STRING("hi"), INT(0)).
#define INT(number) ((struct value){TYPE_INT32, .integer = (number)})
#define FLOAT(number) ((struct value){TYPE_FLOAT32, .real = (float)(number)})
#define COUNT(number) ((struct value){TYPE_COUNT, .integer = (number)})
#define SPAN(span) ((struct value){TYPE_STRING, .bytes = (span)})
#define STRING(string) SPAN(span_of(string))
#define MESSAGE(name, signature, ...)                                                                                  \
    (&(struct message){span_of(name), span_of(signature), (struct value[]){__VA_ARGS__},                               \
                       sizeof((struct value[]){__VA_ARGS__}) / sizeof(struct value)})

bool name_is_valid(struct span name);

struct item {
    enum type type;
    bool counted;    // A `[*` array.
    uint32_t length; // The number of values, unless `counted`. It is 1 for a scalar.
};

// Removes the first item of `signature`. False if there is none, or it is malformed.
bool signature_take(struct span *signature, struct item *item);
bool signature_is_valid(struct span signature);

#endif
