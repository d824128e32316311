// Holds the codecs and the catalogue to the standard's files.
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "json.h"
#include "support.h"
#include "wire/catalogue.h"
#include "wire/escape.h"
#include "wire/number.h"
#include "wire/reader.h"
#include "wire/writer.h"

static void check_scalar(const struct value *value, struct span expected) {
    struct buffer bytes = {0};
    int64_t integer;
    double real;
    switch (value->type) {
    case TYPE_STRING: CHECK(span_equals(value->bytes, expected)); break;
    case TYPE_BYTES: CHECK(base64_parse(expected, &bytes) && span_equals(value->bytes, buffer_span(&bytes))); break;
    case TYPE_FLOAT32:
    case TYPE_FLOAT64:
        CHECK(real_parse(expected, value->type == TYPE_FLOAT32 ? FLOAT32 : FLOAT64, &real));
        CHECK(value->real == real && !signbit(value->real) == !signbit(real));
        break;
    default: CHECK(integer_parse(expected, INT64_MIN, INT64_MAX, &integer) && value->integer == integer);
    }
    buffer_free(&bytes);
}

static void check_message(const struct message *message, const struct json *expected) {
    CHECK(span_equals(message->name, json_text(expected, "name")));
    CHECK(span_equals(message->signature, json_text(expected, "signature")));
    size_t index = 0;
    struct span signature = message->signature;
    for (const struct json *json = json_get(expected, "values")->first; json; json = json->next) {
        struct item item;
        CHECK(signature_take(&signature, &item) && index < message->value_count);
        int64_t count = item.counted ? message->values[index++].integer : item.length;
        const struct json *scalar = json->first ? json->first : json;
        for (; count > 0; count--, scalar = scalar->next) {
            CHECK(scalar && index < message->value_count && message->values[index].type == item.type);
            check_scalar(&message->values[index++], buffer_span(&scalar->text));
        }
        CHECK(!json->first || !scalar);
    }
    CHECK(index == message->value_count);
}

static void check_result(const struct reading *reading, const struct json *expected) {
    CHECK(expected);
    if (!json_find(expected, "error")) {
        CHECK(!reading->fault);
        check_message(&reading->message, expected);
        return;
    }
    CHECK(reading->fault && span_is(json_text(expected, "error"), reading->fault));
    const char *unit = json_find(expected, "line") ? "line" : "offset";
    char place[32];
    (void)snprintf(place, sizeof place, "%s %" PRId64 ":", unit, json_integer(expected, unit));
    CHECK(span_starts_with(span_of(reading->explanation), span_of(place)));
}

// Reads the input whole and byte by byte, each time with a copy of `fresh`.
static void check_stream(struct reader fresh, struct span input, const struct json *results) {
    for (int by_byte = 0; by_byte <= 1; by_byte++) {
        struct reader reader = fresh;
        struct span rest = input;
        const struct json *expected = results;
        while (!reader.ended) {
            reader_feed(&reader, span_take(&rest, by_byte && rest.size > 0 ? 1 : rest.size));
            for (struct reading reading; reader_next(&reader, &reading); expected = expected->next) {
                check_result(&reading, expected);
                reading_free(&reading);
            }
        }
        CHECK(!expected);
        reader_free(&reader);
    }
}

static bool tests_requirement(const struct json *vector, const char *id) {
    for (const struct json *json = json_get(vector, "requirements")->first; json; json = json->next) {
        if (span_is(buffer_span(&json->text), id)) return true;
    }
    return false;
}

static void check_input(const struct json *vector, struct reader reader) {
    struct buffer input = {0};
    json_add_input(&input, vector);
    check_stream(reader, buffer_span(&input), json_get(vector, "results")->first);
    buffer_free(&input);
}

// A file differs from a connection in its first line, and at its end, which a server never meets.
static void check_text(const struct json *vector) {
    bool is_file = span_is(json_text(vector, "source"), "file");
    if (is_file && tests_requirement(vector, "TEXT-20")) return;
    check_input(vector, (struct reader){.encoding = ENCODING_TEXT, .text.past_first_header = is_file});
}

static void check_binary(const struct json *vector) {
    check_input(vector, (struct reader){.encoding = ENCODING_BINARY});
}

static void check_round_trip(const struct json *vector) {
    const struct json *message = json_get(vector, "message");
    struct batch expected = {0};
    buffer_add(&expected.text, json_text(vector, "text"));
    buffer_add_string(&expected.binary, BINARY_PREAMBLE);
    add_hex(&expected.binary, json_text(vector, "frame"));

    const struct buffer *inputs[] = {&expected.text, &expected.binary};
    for (size_t i = 0; i < COUNT_OF(inputs); i++) {
        struct reader reader = {0};
        struct reading reading;
        reader_feed(&reader, buffer_span(inputs[i]));
        CHECK(reader_next(&reader, &reading));
        check_result(&reading, message);
        if (span_starts_with(buffer_span(&expected.text), span_of("0 0 "))) { // The writers never route.
            struct batch written = {0};
            buffer_add_string(&written.binary, BINARY_PREAMBLE);
            batch_add(&written, &reading.message);
            CHECK(span_equals(buffer_span(&written.text), buffer_span(&expected.text)));
            CHECK(span_equals(buffer_span(&written.binary), buffer_span(&expected.binary)));
            batch_free(&written);
        }
        reading_free(&reading);
        reader_free(&reader);
    }
    batch_free(&expected);
}

static void check_signature(const struct json *vector) {
    struct span signature = json_text(vector, "signature");
    CHECK(signature_is_valid(signature) == !span_is(json_text(vector, "items"), "null"));
    for (const struct json *json = json_get(vector, "items")->first; json; json = json->next) {
        struct span before = signature;
        CHECK(signature_take(&signature, &(struct item){0}));
        CHECK(span_equals(span_take(&before, before.size - signature.size), buffer_span(&json->text)));
    }
}

static void check_kind(const struct json *entry) {
    static const char *const SENDERS[] = {[BY_CLIENT] = "client", [BY_SERVER] = "server", [BY_BOTH] = "both"};
    const struct kind *kind = kind_by_name(json_text(entry, "name"));
    CHECK(kind);
    CHECK(span_is(json_text(entry, "signature"), kind->signature ? kind->signature : "null"));
    CHECK(span_is(json_text(entry, "direction"), SENDERS[kind->sender]));
    CHECK(json_integer(entry, "required") == kind->required);
    bool has_code = !span_is(json_text(entry, "code"), "null");
    CHECK(has_code ? kind_by_code((uint32_t)json_integer(entry, "code")) == kind : kind->code == 0);
}

static void check_each(const char *spec, const char *file, void (*check)(const struct json *)) {
    struct json *root = json_load(spec, file);
    const struct json *cases = json_find(root, "messages") ? json_get(root, "messages") : root;
    for (const struct json *json = cases->first; json; json = json->next) {
        name_case(json_text(json, "name"));
        check(json);
    }
    json_free(root);
}

int main(int argc, char **argv) {
    CHECK(argc == 2); // The standard's folder.
    check_each(argv[1], "vectors/text.json", check_text);
    check_each(argv[1], "vectors/binary.json", check_binary);
    check_each(argv[1], "vectors/messages.json", check_round_trip);
    check_each(argv[1], "vectors/signatures.json", check_signature);
    check_each(argv[1], "catalogue.json", check_kind);
    return 0;
}
