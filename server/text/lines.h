// A text file as a string tensor.
#ifndef SERVER_TEXT_LINES_H
#define SERVER_TEXT_LINES_H

#include "tensord/tensor.h"

// Gives rank 1, with an element for each line, blank ones included. A line ends in LF, CRLF or CR, and the
// last needs no ending. A byte-order mark is dropped, and UTF-16 becomes UTF-8. The strings borrow `data`:
// memory from this context is kept until the context ends, and any other memory must last that long.
TD_CHECKED bool text_lines_as_strings(td_context *context, const uint8_t *data, size_t size,
                                      td_tensor *tensor);

#endif
