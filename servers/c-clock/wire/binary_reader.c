#include "binary_reader.h"

#include <math.h>
#include <string.h>

#include "catalogue.h"
#include "utf8.h"
#include "writer.h"

enum { ROUTE_SIZE = 6, MAX_LENGTH_SIZE = 5 };

// Takes a varint of at most `width` bits.
static bool take_varint(struct span *bytes, unsigned width, uint64_t *number) {
    *number = 0;
    for (unsigned shift = 0; shift < width && bytes->size > 0; shift += 7) {
        uint64_t byte = (unsigned char)*span_take(bytes, 1).data;
        if (width - shift < 7 && byte >> (width - shift) != 0) return false;
        *number |= (byte & 0x7F) << shift;
        if (byte < 0x80) return true;
    }
    return false;
}

static bool take_integer(struct span *bytes, unsigned width, int64_t *integer) {
    uint64_t zigzag;
    if (!take_varint(bytes, width, &zigzag)) return false;
    int64_t half = (int64_t)(zigzag / 2);
    *integer = zigzag % 2 == 0 ? half : -half - 1;
    return true;
}

static bool take_count(struct span *bytes, int64_t *count) {
    uint64_t number;
    if (!take_varint(bytes, 32, &number)) return false;
    *count = (int64_t)number;
    return true;
}

static bool take_real(struct span *bytes, size_t size, double *real) {
    if (bytes->size < size) return false;
    uint64_t bits = 0;
    for (size_t i = 0; i < size; i++) bits = bits << 8 | (unsigned char)*span_take(bytes, 1).data;
    if (size == sizeof(float)) {
        float narrow;
        memcpy(&narrow, &(uint32_t){(uint32_t)bits}, sizeof narrow);
        *real = narrow;
    } else {
        memcpy(real, &bits, sizeof *real);
    }
    // NaN and the infinities are refused (MSG-3).
    return isfinite(*real);
}

static bool take_delimited(struct span *bytes, struct span *content) {
    uint64_t size;
    if (!take_varint(bytes, 32, &size) || size > bytes->size) return false;
    *content = span_take(bytes, (size_t)size);
    return true;
}

// Returns what is wrong with the value, or NULL. So do the parsers below.
static const char *parse_scalar(struct span *frame, struct value *value) {
    switch (value->type) {
    case TYPE_INT32: return take_integer(frame, 32, &value->integer) ? NULL : "an i is cut short or too long";
    case TYPE_INT64: return take_integer(frame, 64, &value->integer) ? NULL : "an l is cut short or too long";
    case TYPE_COUNT: return take_count(frame, &value->integer) ? NULL : "a count is cut short or too long";
    case TYPE_FLOAT32: return take_real(frame, 4, &value->real) ? NULL : "an f is cut short or not finite";
    case TYPE_FLOAT64: return take_real(frame, 8, &value->real) ? NULL : "a d is cut short or not finite";
    case TYPE_BYTES: return take_delimited(frame, &value->bytes) ? NULL : "a b is cut short";
    case TYPE_STRING:
        if (!take_delimited(frame, &value->bytes)) return "an s is cut short";
        return utf8_is_valid(value->bytes) ? NULL : "an s is not UTF-8";
    }
    return "a type is unknown";
}

static const char *parse_value(struct span *frame, struct value *value, struct reading *reading) {
    const char *problem = parse_scalar(frame, value);
    if (!problem) reading_add(reading, *value);
    return problem;
}

// Sets the name as soon as it is known, for CONN-3 and CONN-18.
static const char *parse_header(struct span *frame, struct message *message) {
    uint64_t tag;
    if (!take_varint(frame, 32, &tag)) return "the tag is cut short or too long";
    uint32_t code = (uint32_t)(tag / 2);
    if (code != 0) {
        const struct kind *kind = kind_by_code(code);
        if (!kind) return "the code is unknown";
        message->name = span_of(kind->name);
        message->signature = span_of(kind->signature);
    }
    if (tag % 2 == 1) {
        if (frame->size < ROUTE_SIZE) return "the address and port are cut short";
        span_take(frame, ROUTE_SIZE);
    }
    if (code != 0) return NULL;
    if (!take_delimited(frame, &message->name) || !name_is_valid(message->name)) return "the name is malformed";
    bool good = take_delimited(frame, &message->signature) && signature_is_valid(message->signature);
    return good ? NULL : "the signature is malformed";
}

static const char *parse_frame(struct span frame, struct reading *reading) {
    const char *problem = parse_header(&frame, &reading->message);
    struct span signature = reading->message.signature;
    struct item item;
    while (!problem && signature_take(&signature, &item)) {
        struct value count = COUNT(item.length);
        if (item.counted) problem = parse_value(&frame, &count, reading);
        for (int64_t i = 0; !problem && i < count.integer; i++) {
            problem = parse_value(&frame, &(struct value){.type = item.type}, reading);
        }
    }
    return !problem && frame.size > 0 ? "bytes are left after the last value" : problem;
}

static bool stop(const struct binary_reader *reader, struct reading *reading, const char *code, const char *cause) {
    reading_fail(reading, code, "offset", reader->offset, cause);
    reading->fatal = true;
    return true;
}

bool binary_read(struct binary_reader *reader, struct span *input, bool ended, struct reading *reading) {
    if (reader->offset == 0 && input->size > 0) {
        if (!span_skip(input, BINARY_PREAMBLE)) {
            if (!ended && span_starts_with(span_of(BINARY_PREAMBLE), *input)) return false;
            // A stream that opens with any other bytes cannot be read (BIN-2).
            return stop(reader, reading, "bad-frame", "the preamble must be FA 7A 2A 31 0A");
        }
        reader->offset = strlen(BINARY_PREAMBLE);
    }
    if (input->size == 0) return false;

    struct span rest = *input;
    uint64_t length;
    bool has_length = take_varint(&rest, 32, &length);
    size_t length_size = input->size - rest.size;
    if (!has_length && length_size == MAX_LENGTH_SIZE) {
        // Without a valid length, the next frame cannot be found (BIN-11).
        return stop(reader, reading, "bad-frame", "the length is no 32-bit varint");
    }
    if (has_length && length_size + length > MAX_MESSAGE_SIZE) {
        // The size limit applies while the bytes arrive, before the message ends (MSG-7).
        return stop(reader, reading, "too-large", "over 65536 bytes");
    }
    bool whole = has_length && length <= rest.size;
    if (!whole && !ended) return false;

    // A frame or a preamble that is cut short is a fault (BIN-13).
    const char *problem = "the input ends inside a frame";
    if (whole) {
        problem = parse_frame(span_take(&rest, (size_t)length), reading);
    } else {
        struct span start = span_take(&rest, rest.size);
        parse_header(&start, &reading->message);
    }
    if (problem) reading_fail(reading, "bad-frame", "offset", reader->offset, problem);
    reader->offset += input->size - rest.size;
    *input = rest;
    return true;
}
