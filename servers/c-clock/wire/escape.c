#include "escape.h"

#include <stdio.h>
#include <string.h>

#include "utf8.h"

static const char ESCAPED[] = "\"\\\b\t\n\f\r";
static const char ESCAPE_LETTERS[] = "\"\\btnfr";
static const char BASE64_DIGITS[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

// -1 if the byte is not there. Unlike strchr, this does not find the terminator.
static int index_in(const char *alphabet, char byte) {
    const char *found = byte == '\0' ? NULL : strchr(alphabet, byte);
    return found ? (int)(found - alphabet) : -1;
}

static bool is_control(char byte) {
    return (unsigned char)byte < 0x20;
}

static bool take_code_unit(struct span *text, uint32_t *unit) {
    if (!span_skip(text, "u") || text->size < 4) return false;
    *unit = 0;
    for (int i = 0; i < 4; i++) {
        int digit = index_in("0123456789abcdefABCDEF", *span_take(text, 1).data);
        if (digit < 0) return false;
        *unit = *unit * 16 + (uint32_t)(digit < 16 ? digit : digit - 6);
    }
    return true;
}

// Reads what follows a backslash.
static bool take_escape(struct span *text, uint32_t *character) {
    if (text->size == 0) return false;
    if (span_skip(text, "/")) {
        *character = '/';
        return true;
    }
    int letter = index_in(ESCAPE_LETTERS, text->data[0]);
    if (letter >= 0) {
        span_take(text, 1);
        *character = (unsigned char)ESCAPED[letter];
        return true;
    }
    if (!take_code_unit(text, character)) return false;
    if (*character < 0xD800 || *character > 0xDFFF) return true;

    uint32_t high = *character;
    uint32_t low;
    if (high > 0xDBFF || !span_skip(text, "\\") || !take_code_unit(text, &low)) return false;
    *character = 0x10000 + ((high & 0x3FF) << 10 | (low & 0x3FF));
    return low >= 0xDC00 && low <= 0xDFFF;
}

bool string_parse(struct span line, struct buffer *out) {
    if (!span_skip(&line, "\"")) {
        buffer_add(out, line);
        return utf8_is_valid(line);
    }
    while (!span_skip(&line, "\"")) {
        if (line.size == 0 || is_control(line.data[0])) return false;
        uint32_t character;
        bool good = span_skip(&line, "\\") ? take_escape(&line, &character) : utf8_take(&line, &character);
        if (!good) return false;
        utf8_add(out, character);
    }
    return line.size == 0;
}

static bool needs_quotes(struct span string) {
    if (string.size == 0 || string.data[0] == '"') return true;
    if (string.data[0] == ' ' || string.data[string.size - 1] == ' ') return true;
    for (size_t i = 0; i < string.size; i++) {
        if (is_control(string.data[i])) return true;
    }
    return false;
}

void string_write(struct buffer *out, struct span string) {
    if (!needs_quotes(string)) {
        buffer_add(out, string);
        return;
    }
    buffer_add_byte(out, '"');
    for (size_t i = 0; i < string.size; i++) {
        char byte = string.data[i];
        char spelling[8] = {byte};
        int letter = index_in(ESCAPED, byte);
        if (letter >= 0) {
            (void)snprintf(spelling, sizeof spelling, "\\%c", ESCAPE_LETTERS[letter]);
        } else if (is_control(byte)) {
            (void)snprintf(spelling, sizeof spelling, "\\u%04x", (unsigned char)byte);
        }
        buffer_add_string(out, spelling);
    }
    buffer_add_byte(out, '"');
}

bool base64_parse(struct span line, struct buffer *out) {
    if (span_is(line, "\"\"")) return true;
    if (line.size % 4 != 0) return false;
    for (int padding = 0; padding < 2 && line.size > 0 && line.data[line.size - 1] == '='; padding++) line.size--;

    unsigned bits = 0;
    unsigned bit_count = 0;
    for (size_t i = 0; i < line.size; i++) {
        int digit = index_in(BASE64_DIGITS, line.data[i]);
        if (digit < 0) return false;
        bits = bits << 6 | (unsigned)digit;
        bit_count += 6;
        if (bit_count >= 8) {
            bit_count -= 8;
            buffer_add_byte(out, bits >> bit_count);
        }
    }
    return true;
}

void base64_write(struct buffer *out, struct span bytes) {
    if (bytes.size == 0) buffer_add_string(out, "\"\"");
    while (bytes.size > 0) {
        struct span group = span_take(&bytes, bytes.size < 3 ? bytes.size : 3);
        uint32_t bits = 0;
        for (size_t i = 0; i < 3; i++) bits = bits << 8 | (i < group.size ? (unsigned char)group.data[i] : 0U);
        char digits[] = "====";
        for (size_t i = 0; i <= group.size; i++) digits[i] = BASE64_DIGITS[bits >> (18 - 6 * i) & 0x3F];
        buffer_add_string(out, digits);
    }
}
