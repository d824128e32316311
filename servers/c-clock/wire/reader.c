#include "reader.h"

#include "writer.h"

void reader_feed(struct reader *reader, struct span bytes) {
    if (bytes.size == 0) reader->ended = true;
    if (reader->ended || reader->stopped) return;
    if (reader->encoding == ENCODING_UNKNOWN) {
        // The first byte tells which encoding the client speaks (CAR-4).
        reader->encoding = bytes.data[0] == BINARY_PREAMBLE[0] ? ENCODING_BINARY : ENCODING_TEXT;
    }
    buffer_drop_front(&reader->input, reader->consumed);
    reader->consumed = 0;
    buffer_add(&reader->input, bytes);
}

bool reader_next(struct reader *reader, struct reading *reading) {
    *reading = (struct reading){0};
    if (reader->stopped) return false;
    struct span unread = buffer_span(&reader->input);
    span_take(&unread, reader->consumed);
    bool found = reader->encoding == ENCODING_BINARY ? binary_read(&reader->binary, &unread, reader->ended, reading)
                                                     : text_read(&reader->text, &unread, reader->ended, reading);
    reader->consumed = reader->input.size - unread.size;
    reader->stopped = reading->fatal;
    return found;
}

void reader_free(struct reader *reader) {
    buffer_free(&reader->input);
}
