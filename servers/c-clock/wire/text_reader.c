#include "text_reader.h"

#include <stdio.h>
#include <string.h>

#include "escape.h"
#include "number.h"

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

// A walk through the lines of one message.
struct parser {
    struct span rest;
    uint64_t line; // The number of the line that was taken last.
    unsigned item;
    struct reading *reading;
};

static struct span take_line(struct span *text) {
    const char *end = memchr(text->data, '\n', text->size);
    struct span line = span_take(text, end ? (size_t)(end - text->data) : text->size);
    span_skip(text, "\n");
    if (line.size > 0 && line.data[line.size - 1] == '\r') line.size--;
    return line;
}

static struct span take_field(struct span *line) {
    *line = span_trim(*line);
    size_t size = 0;
    while (size < line->size && line->data[size] != ' ' && line->data[size] != '\t') size++;
    return span_take(line, size);
}

static uint64_t count_line_feeds(struct span text) {
    uint64_t count = 0;
    for (size_t i = 0; i < text.size; i++) count += text.data[i] == '\n';
    return count;
}

static struct span next_line(struct parser *parser) {
    parser->line++;
    return take_line(&parser->rest);
}

static bool fail(struct parser *parser, const char *code, const char *cause) {
    return reading_fail(parser->reading, code, "line", parser->line, cause);
}

// Sets the name even if the rest is bad, for CONN-3 and CONN-18. Returns what is wrong with the header, or NULL.
static const char *split_header(struct span line, struct message *message) {
    struct span address = take_field(&line);
    struct span port = take_field(&line);
    message->name = take_field(&line);
    message->signature = take_field(&line);
    int64_t ignored;
    if (message->name.size == 0 || line.size > 0) return "a header has three or four fields";
    if (!integer_parse(address, 0, UINT32_MAX, &ignored)) return "the address is no integer from 0 to 4294967295";
    if (!integer_parse(port, 0, UINT16_MAX, &ignored)) return "the port is no integer from 0 to 65535";
    return name_is_valid(message->name) ? NULL : "the name is malformed";
}

// Returns what the line should have been, or NULL if it is good. Strings and bytes go to the end of `strings`.
static const char *parse_scalar(struct span line, struct value *value, struct buffer *strings) {
    switch (value->type) {
    case TYPE_INT32: return integer_parse(line, INT32_MIN, INT32_MAX, &value->integer) ? NULL : "a 32-bit integer";
    case TYPE_INT64: return integer_parse(line, INT64_MIN, INT64_MAX, &value->integer) ? NULL : "a 64-bit integer";
    case TYPE_COUNT: return integer_parse(line, 0, UINT32_MAX, &value->integer) ? NULL : "a count";
    case TYPE_FLOAT32: return real_parse(line, FLOAT32, &value->real) ? NULL : "a finite float32, such as 1.5";
    case TYPE_FLOAT64: return real_parse(line, FLOAT64, &value->real) ? NULL : "a finite float64, such as 1.5";
    case TYPE_STRING: return string_parse(line, strings) ? NULL : "UTF-8, plain or as one JSON string";
    case TYPE_BYTES: return base64_parse(line, strings) ? NULL : "padded base64";
    }
    return "a known type";
}

static bool parse_value(struct parser *parser, struct value *value) {
    struct buffer *strings = &parser->reading->strings;
    size_t start = strings->size;
    struct span line = next_line(parser);
    const char *expected = line.size == 0 ? "another line" : parse_scalar(line, value, strings);
    if (expected) {
        char cause[80];
        (void)snprintf(cause, sizeof cause, "item %u needs %s", parser->item, expected);
        return fail(parser, line.size == 0 ? "bad-count" : "bad-value", cause);
    }
    if (value->type == TYPE_STRING || value->type == TYPE_BYTES) value->bytes.size = strings->size - start;
    reading_add(parser->reading, *value);
    return true;
}

// The storage moves while it grows, so the values learn where their bytes are only at the end.
static void locate_strings(struct reading *reading) {
    struct span strings = buffer_span(&reading->strings);
    for (size_t i = 0; i < reading->message.value_count; i++) {
        struct value *value = &reading->values[i];
        if (value->type != TYPE_STRING && value->type != TYPE_BYTES) continue;
        value->bytes = span_take(&strings, value->bytes.size);
    }
}

static bool parse_message(struct parser *parser) {
    struct message *message = &parser->reading->message;
    const char *problem = split_header(next_line(parser), message);
    if (problem) return fail(parser, "bad-header", problem);
    if (!signature_is_valid(message->signature)) return fail(parser, "bad-signature", "the signature is malformed");

    struct span signature = message->signature;
    struct item item;
    for (parser->item = 1; signature_take(&signature, &item); parser->item++) {
        struct value count = COUNT(item.length);
        if (item.counted && !parse_value(parser, &count)) return false;
        for (int64_t i = 0; i < count.integer; i++) {
            if (!parse_value(parser, &(struct value){.type = item.type})) return false;
        }
    }
    if (next_line(parser).size > 0) return fail(parser, "bad-count", "an empty line must follow the last value");
    locate_strings(parser->reading);
    return true;
}

// Moves `searched` past the next LF and gives the line before it, or else to the end of the input.
static bool find_line(struct text_reader *reader, struct span input, struct span *line) {
    const char *end = memchr(input.data + reader->searched, '\n', input.size - reader->searched);
    reader->searched = end ? (size_t)(end - input.data) + 1 : input.size;
    if (!end) return false;
    *line = take_line(&(struct span){input.data + reader->line_start, reader->searched - reader->line_start});
    return true;
}

static struct span consume_searched(struct text_reader *reader, struct span *input) {
    struct span lines = span_take(input, reader->searched);
    reader->lines_consumed += count_line_feeds(lines);
    reader->line_start = 0;
    reader->searched = 0;
    return lines;
}

static bool stop(const struct text_reader *reader, struct reading *reading, const char *code, const char *cause) {
    reading_fail(reading, code, "line", reader->lines_consumed + 1, cause);
    reading->fatal = true;
    return true;
}

// A message that the end of the input cuts short is a fault, and is not delivered (TEXT-21, TEXT-22).
static bool report_unfinished(struct text_reader *reader, struct span *input, struct reading *reading) {
    struct span rest = consume_searched(reader, input);
    struct span header = take_line(&rest);
    if (span_trim(header).size == 0) return false;
    split_header(header, &reading->message);
    reading_fail(reading, "bad-count", "line", reader->lines_consumed + 1, "the input ends inside a message");
    return true;
}

bool text_read(struct text_reader *reader, struct span *input, bool ended, struct reading *reading) {
    if (!reader->past_byte_order_mark) {
        if (!span_skip(input, BYTE_ORDER_MARK) && !ended && span_starts_with(span_of(BYTE_ORDER_MARK), *input)) {
            return false;
        }
        reader->past_byte_order_mark = true;
    }
    for (;;) {
        struct span line = {0};
        bool found = find_line(reader, *input, &line);
        // The size limit applies while the bytes arrive, before the message ends (MSG-7).
        if (reader->searched > MAX_MESSAGE_SIZE) return stop(reader, reading, "too-large", "over 65536 bytes");
        if (!found) return ended && report_unfinished(reader, input, reading);

        if (reader->line_start == 0 && span_trim(line).size == 0) {
            // Blank lines between messages are skipped (TEXT-3).
            consume_searched(reader, input);
            continue;
        }
        if (line.size == 0) break;
        if (!reader->past_first_header) {
            // A bad first header closes the connection, since the peer speaks another protocol (CONN-16).
            const char *problem = split_header(line, &(struct message){0});
            if (problem) return stop(reader, reading, "bad-header", problem);
            reader->past_first_header = true;
        }
        reader->line_start = reader->searched;
    }
    struct parser parser = {.line = reader->lines_consumed, .reading = reading};
    parser.rest = consume_searched(reader, input);
    parse_message(&parser);
    return true;
}
