// How strings and bytes fit on one line of text. A parser adds what the line stands for to `out`.
#ifndef ESCAPE_H
#define ESCAPE_H

#include "bytes.h"

// Reads a plain line or a JSON string literal (TEXT-9).
bool string_parse(struct span line, struct buffer *out);
// Quotes the string only if it must be quoted (TEXT-15).
void string_write(struct buffer *out, struct span string);

// Reads padded base64, or "" for no bytes (TEXT-10).
bool base64_parse(struct span line, struct buffer *out);
// Writes padded base64, or "" for no bytes (TEXT-16).
void base64_write(struct buffer *out, struct span bytes);

#endif
