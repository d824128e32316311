#include "json.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support.h"
#include "wire/escape.h"
#include "wire/number.h"

// The files are known to be good, so separators count as white space.
static void skip_separators(struct span *text) {
    while (text->size > 0 && strchr(" \t\r\n,:", text->data[0])) span_take(text, 1);
    CHECK(text->size > 0);
}

static void parse_string(struct span *text, struct buffer *out) {
    size_t end = 1;
    while (end < text->size && text->data[end] != '"') end += text->data[end] == '\\' ? 2 : 1;
    CHECK(end < text->size);
    CHECK(string_parse(span_take(text, end + 1), out));
}

static struct json *parse(struct span *text) {
    struct json *json = reallocate(NULL, sizeof *json);
    *json = (struct json){0};
    skip_separators(text);
    bool is_object = span_skip(text, "{");
    if (is_object || span_skip(text, "[")) {
        struct json **link = &json->first;
        for (skip_separators(text); !span_skip(text, is_object ? "}" : "]"); skip_separators(text)) {
            struct buffer key = {0};
            if (is_object) parse_string(text, &key);
            *link = parse(text);
            (*link)->key = key;
            link = &(*link)->next;
        }
    } else if (text->data[0] == '"') {
        parse_string(text, &json->text);
    } else {
        while (text->size > 0 && !strchr(" \t\r\n,]}", text->data[0])) buffer_add(&json->text, span_take(text, 1));
        CHECK(json->text.size > 0);
    }
    return json;
}

struct json *json_load(const char *folder, const char *file) {
    char path[1024];
    (void)snprintf(path, sizeof path, "%s/%s", folder, file);
    name_case(span_of(path));
    FILE *stream = fopen(path, "rb");
    CHECK(stream);
    struct buffer content = {0};
    for (int byte = getc(stream); byte != EOF; byte = getc(stream)) buffer_add_byte(&content, (unsigned)byte);
    CHECK(fclose(stream) == 0);

    struct span text = buffer_span(&content);
    struct json *json = parse(&text);
    buffer_free(&content);
    CHECK(json->first);
    return json;
}

void json_free(struct json *json) {
    while (json) {
        struct json *next = json->next;
        json_free(json->first);
        buffer_free(&json->key);
        buffer_free(&json->text);
        free(json);
        json = next;
    }
}

const struct json *json_find(const struct json *object, const char *key) {
    const struct json *member = object->first;
    while (member && !span_is(buffer_span(&member->key), key)) member = member->next;
    return member;
}

const struct json *json_get(const struct json *object, const char *key) {
    const struct json *member = json_find(object, key);
    CHECK(member);
    return member;
}

struct span json_text(const struct json *object, const char *key) {
    return buffer_span(&json_get(object, key)->text);
}

int64_t json_integer(const struct json *object, const char *key) {
    int64_t integer;
    CHECK(integer_parse(json_text(object, key), INT64_MIN, INT64_MAX, &integer));
    return integer;
}

void json_add_input(struct buffer *out, const struct json *vector) {
    if (json_find(vector, "hex")) {
        add_hex(out, json_text(vector, "hex"));
    } else {
        buffer_add(out, json_text(vector, "input"));
    }
}
