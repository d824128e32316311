// UTF-8 as in RFC 3629: no overlong form, no surrogate, nothing past U+10FFFF.
#ifndef UTF8_H
#define UTF8_H

#include <stdint.h>

#include "bytes.h"

// Removes the first character of `text`. False if there is none, or it is malformed.
bool utf8_take(struct span *text, uint32_t *character);
bool utf8_is_valid(struct span text);
void utf8_add(struct buffer *out, uint32_t character);
// Removes and returns as many whole characters of a valid `text` as fit in `limit` bytes.
struct span utf8_take_up_to(struct span *text, size_t limit);

#endif
