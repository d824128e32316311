// Reads the text encoding from a connection.
#ifndef TEXT_READER_H
#define TEXT_READER_H

#include "reading.h"

// A zeroed struct is the start of a stream.
struct text_reader {
    bool past_byte_order_mark;
    bool past_first_header;
    uint64_t lines_consumed;
    // Offsets into an unfinished message, so that no byte is searched twice however slowly they come.
    size_t line_start;
    size_t searched;
};

// Removes the next message from `input`. False if that takes more input; `ended` says that none will come.
bool text_read(struct text_reader *reader, struct span *input, bool ended, struct reading *reading);

#endif
