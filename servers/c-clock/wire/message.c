#include "message.h"

#include <string.h>

enum { MAX_NAME_SIZE = 64, MAX_SIGNATURE_SIZE = 255, MAX_ARRAY_LENGTH = 65535 };

static bool is_letter(char byte) {
    return (byte >= 'A' && byte <= 'Z') || (byte >= 'a' && byte <= 'z');
}

static bool is_digit(char byte) {
    return byte >= '0' && byte <= '9';
}

static bool is_one_of(const char *alphabet, char byte) {
    return byte != '\0' && strchr(alphabet, byte);
}

bool name_is_valid(struct span name) {
    if (name.size == 0 || name.size > MAX_NAME_SIZE || !is_letter(name.data[0])) return false;
    for (size_t i = 1; i < name.size; i++) {
        if (!is_letter(name.data[i]) && !is_digit(name.data[i]) && !is_one_of("_.-", name.data[i])) return false;
    }
    return true;
}

static bool take_array_length(struct span *text, uint32_t *length) {
    *length = 0;
    while (text->size > 0 && is_digit(text->data[0])) {
        *length = *length * 10 + (uint32_t)(*span_take(text, 1).data - '0');
        if (*length == 0 || *length > MAX_ARRAY_LENGTH) return false;
    }
    return *length > 0;
}

bool signature_take(struct span *signature, struct item *item) {
    *item = (struct item){.counted = span_skip(signature, "[*"), .length = 1};
    if (!item->counted && span_skip(signature, "[") && !take_array_length(signature, &item->length)) return false;
    if (signature->size == 0 || !is_one_of("ilfdsb", signature->data[0])) return false;
    item->type = (enum type)span_take(signature, 1).data[0];
    return true;
}

bool signature_is_valid(struct span signature) {
    if (signature.size > MAX_SIGNATURE_SIZE) return false;
    struct item item;
    while (signature.size > 0) {
        if (!signature_take(&signature, &item)) return false;
    }
    return true;
}
