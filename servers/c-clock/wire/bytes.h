// Runs of bytes, borrowed and owned. They carry their size, since a string on the wire can hold U+0000.
#ifndef BYTES_H
#define BYTES_H

#include <stdbool.h>
#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

// Like realloc, but ends the program when memory runs out. Whatever a peer can grow has a limit of its own.
void *reallocate(void *memory, size_t size);

struct span {
    const char *data;
    size_t size;
};

struct span span_of(const char *string);
bool span_equals(struct span a, struct span b);
bool span_is(struct span span, const char *string);
bool span_starts_with(struct span span, struct span prefix);
// Removes the first `size` bytes from `span`, which must have that many, and returns them.
struct span span_take(struct span *span, size_t size);
// Removes `prefix` from `span` if it is there.
bool span_skip(struct span *span, const char *prefix);
// Drops the spaces and tabs at both ends.
struct span span_trim(struct span span);

// A zeroed struct is an empty buffer, and buffer_free leaves one.
struct buffer {
    char *data;
    size_t size;
    size_t capacity;
};

struct span buffer_span(const struct buffer *buffer);
void buffer_add(struct buffer *buffer, struct span bytes);
void buffer_add_string(struct buffer *buffer, const char *string);
// Adds the low eight bits.
void buffer_add_byte(struct buffer *buffer, unsigned byte);
void buffer_drop_front(struct buffer *buffer, size_t size);
void buffer_free(struct buffer *buffer);

#endif
