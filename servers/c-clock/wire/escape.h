// How strings and bytes fit on one line of text. A parser adds what the line stands for to `out`.
#ifndef ESCAPE_H
#define ESCAPE_H

#include "bytes.h"

bool string_parse(struct span line, struct buffer *out);   // TEXT-9
void string_write(struct buffer *out, struct span string); // TEXT-15

bool base64_parse(struct span line, struct buffer *out);  // TEXT-10
void base64_write(struct buffer *out, struct span bytes); // TEXT-16

#endif
