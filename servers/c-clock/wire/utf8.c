#include "utf8.h"

// Both tables are indexed by the number of bytes that follow the first.
static const uint32_t LOWEST_CHARACTER[] = {0, 0x80, 0x800, 0x10000};
static const uint32_t LEAD_BITS[] = {0, 0xC0, 0xE0, 0xF0};

static bool is_tail(char byte) {
    return ((unsigned char)byte & 0xC0) == 0x80;
}

bool utf8_take(struct span *text, uint32_t *character) {
    if (text->size == 0 || is_tail(text->data[0])) return false;
    uint32_t code = (unsigned char)text->data[0];
    size_t tails = code >= 0xF0 ? 3 : code >= 0xE0 ? 2 : code >= 0xC0 ? 1 : 0;
    if (tails >= text->size) return false;
    code -= LEAD_BITS[tails];
    for (size_t i = 1; i <= tails; i++) {
        if (!is_tail(text->data[i])) return false;
        code = code << 6 | ((unsigned char)text->data[i] & 0x3FU);
    }
    if (code < LOWEST_CHARACTER[tails] || code > 0x10FFFF || (code >= 0xD800 && code <= 0xDFFF)) return false;
    span_take(text, tails + 1);
    *character = code;
    return true;
}

bool utf8_is_valid(struct span text) {
    uint32_t character;
    while (text.size > 0) {
        if (!utf8_take(&text, &character)) return false;
    }
    return true;
}

void utf8_add(struct buffer *out, uint32_t character) {
    size_t tails = 3;
    while (tails > 0 && character < LOWEST_CHARACTER[tails]) tails--;
    buffer_add_byte(out, LEAD_BITS[tails] | character >> 6 * tails);
    while (tails-- > 0) buffer_add_byte(out, 0x80 | (character >> 6 * tails & 0x3F));
}

struct span utf8_take_up_to(struct span *text, size_t limit) {
    if (text->size <= limit) return span_take(text, text->size);
    while (limit > 0 && is_tail(text->data[limit])) limit--;
    return span_take(text, limit);
}
