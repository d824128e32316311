// Reads the binary encoding.
#ifndef BINARY_READER_H
#define BINARY_READER_H

#include "reading.h"

// A zeroed struct is the start of a stream.
struct binary_reader {
    uint64_t offset;
};

// Removes the next frame from `input`. False if that takes more input; `ended` says that none will come.
bool binary_read(struct binary_reader *reader, struct span *input, bool ended, struct reading *reading);

#endif
