#include "bytes.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void *reallocate(void *memory, size_t size) {
    void *moved = realloc(memory, size);
    if (!moved) {
        (void)fputs("out of memory\n", stderr);
        exit(EXIT_FAILURE);
    }
    return moved;
}

struct span span_of(const char *string) {
    return (struct span){string, strlen(string)};
}

bool span_equals(struct span a, struct span b) {
    return a.size == b.size && span_starts_with(a, b);
}

bool span_is(struct span span, const char *string) {
    return span_equals(span, span_of(string));
}

bool span_starts_with(struct span span, struct span prefix) {
    return prefix.size == 0 || (span.size >= prefix.size && memcmp(span.data, prefix.data, prefix.size) == 0);
}

struct span span_take(struct span *span, size_t size) {
    struct span front = {span->data, size};
    span->data += size;
    span->size -= size;
    return front;
}

bool span_skip(struct span *span, const char *prefix) {
    if (!span_starts_with(*span, span_of(prefix))) return false;
    span_take(span, strlen(prefix));
    return true;
}

struct span span_trim(struct span span) {
    while (span.size > 0 && (span.data[0] == ' ' || span.data[0] == '\t')) span_take(&span, 1);
    while (span.size > 0 && (span.data[span.size - 1] == ' ' || span.data[span.size - 1] == '\t')) span.size--;
    return span;
}

struct span buffer_span(const struct buffer *buffer) {
    return buffer->data ? (struct span){buffer->data, buffer->size} : span_of("");
}

void buffer_add(struct buffer *buffer, struct span bytes) {
    if (bytes.size == 0) return;
    size_t needed = buffer->size + bytes.size;
    if (!buffer->data || needed > buffer->capacity) {
        buffer->capacity = needed + needed / 2 + 64;
        buffer->data = reallocate(buffer->data, buffer->capacity);
    }
    memcpy(buffer->data + buffer->size, bytes.data, bytes.size);
    buffer->size = needed;
}

void buffer_add_string(struct buffer *buffer, const char *string) {
    buffer_add(buffer, span_of(string));
}

void buffer_add_byte(struct buffer *buffer, unsigned byte) {
    unsigned char low = (unsigned char)byte;
    buffer_add(buffer, (struct span){(const char *)&low, 1});
}

void buffer_drop_front(struct buffer *buffer, size_t size) {
    if (size == 0) return;
    buffer->size -= size;
    memmove(buffer->data, buffer->data + size, buffer->size);
}

void buffer_free(struct buffer *buffer) {
    free(buffer->data);
    *buffer = (struct buffer){0};
}
