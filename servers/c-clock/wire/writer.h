// Turns messages into bytes, in canonical form.
#ifndef WRITER_H
#define WRITER_H

#include "message.h"

// These five bytes open each direction of a binary stream (BIN-1).
#define BINARY_PREAMBLE "\xFAz*1\n"

void text_write(struct buffer *out, const struct message *message);
void binary_write(struct buffer *out, const struct message *message);

// Messages in both encodings, so that they are written once however many players get them. A zeroed one is empty.
struct batch {
    struct buffer text;
    struct buffer binary;
};

void batch_add(struct batch *batch, const struct message *message);
void batch_free(struct batch *batch);

#endif
