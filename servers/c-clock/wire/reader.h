// Collects a connection's bytes as they come, and reads them in the encoding that the first one announces.
#ifndef READER_H
#define READER_H

#include "binary_reader.h"
#include "text_reader.h"

enum encoding { ENCODING_UNKNOWN, ENCODING_TEXT, ENCODING_BINARY };

// A zeroed reader has no input yet. If it is read out after each feed, it holds one unfinished message at most.
struct reader {
    enum encoding encoding;
    struct buffer input;
    size_t consumed;
    bool ended;
    bool stopped;
    struct text_reader text;
    struct binary_reader binary;
};

// No bytes mean the end of the input, as they do from read().
void reader_feed(struct reader *reader, struct span bytes);
// True if there is a message or a fault. The caller then frees `reading`.
bool reader_next(struct reader *reader, struct reading *reading);
void reader_free(struct reader *reader);

#endif
