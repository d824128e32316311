#include "writer.h"

#include <string.h>

#include "catalogue.h"
#include "escape.h"
#include "number.h"

static void add_text_value(struct buffer *out, const struct value *value) {
    switch (value->type) {
    case TYPE_INT32:
    case TYPE_INT64:
    case TYPE_COUNT: integer_write(out, value->integer); break;
    case TYPE_FLOAT32: real_write(out, value->real, FLOAT32); break;
    case TYPE_FLOAT64: real_write(out, value->real, FLOAT64); break;
    case TYPE_STRING: string_write(out, value->bytes); break;
    case TYPE_BYTES: base64_write(out, value->bytes); break;
    }
}

void text_write(struct buffer *out, const struct message *message) {
    buffer_add_string(out, "0 0 ");
    buffer_add(out, message->name);
    if (message->signature.size > 0) buffer_add_byte(out, ' ');
    buffer_add(out, message->signature);
    buffer_add_byte(out, '\n');
    for (size_t i = 0; i < message->value_count; i++) {
        add_text_value(out, &message->values[i]);
        buffer_add_byte(out, '\n');
    }
    buffer_add_byte(out, '\n');
}

static void add_varint(struct buffer *out, uint64_t number) {
    for (; number >= 0x80; number >>= 7) buffer_add_byte(out, (unsigned)number | 0x80);
    buffer_add_byte(out, (unsigned)number);
}

static uint64_t zigzag(int64_t number) {
    uint64_t doubled = (uint64_t)number << 1;
    return number < 0 ? ~doubled : doubled;
}

static void add_delimited(struct buffer *out, struct span bytes) {
    add_varint(out, bytes.size);
    buffer_add(out, bytes);
}

static void add_big_endian(struct buffer *out, uint64_t bits, size_t size) {
    while (size-- > 0) buffer_add_byte(out, (unsigned)(bits >> 8 * size));
}

static void add_float32(struct buffer *out, float real) {
    uint32_t bits;
    memcpy(&bits, &real, sizeof bits);
    add_big_endian(out, bits, sizeof bits);
}

static void add_float64(struct buffer *out, double real) {
    uint64_t bits;
    memcpy(&bits, &real, sizeof bits);
    add_big_endian(out, bits, sizeof bits);
}

static void add_binary_value(struct buffer *out, const struct value *value) {
    switch (value->type) {
    case TYPE_INT32:
    case TYPE_INT64: add_varint(out, zigzag(value->integer)); break;
    case TYPE_COUNT: add_varint(out, (uint64_t)value->integer); break;
    case TYPE_FLOAT32: add_float32(out, (float)value->real); break;
    case TYPE_FLOAT64: add_float64(out, value->real); break;
    case TYPE_STRING:
    case TYPE_BYTES: add_delimited(out, value->bytes); break;
    }
}

void binary_write(struct buffer *out, const struct message *message) {
    const struct kind *kind = kind_by_name(message->name);
    // The short code is used only if the name and the whole signature match (BIN-6).
    uint64_t code = kind && kind->signature && span_is(message->signature, kind->signature) ? kind->code : 0;
    struct buffer frame = {0};
    add_varint(&frame, code * 2);
    if (code == 0) {
        add_delimited(&frame, message->name);
        add_delimited(&frame, message->signature);
    }
    for (size_t i = 0; i < message->value_count; i++) add_binary_value(&frame, &message->values[i]);
    add_delimited(out, buffer_span(&frame));
    buffer_free(&frame);
}

void batch_add(struct batch *batch, const struct message *message) {
    text_write(&batch->text, message);
    binary_write(&batch->binary, message);
}

void batch_free(struct batch *batch) {
    buffer_free(&batch->text);
    buffer_free(&batch->binary);
}
