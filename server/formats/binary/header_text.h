// The text that describes a binary tensor, as in an .npy header or in Tensor-Shape.
#ifndef SERVER_FORMATS_BINARY_HEADER_TEXT_H
#define SERVER_FORMATS_BINARY_HEADER_TEXT_H

#include "tensord/tensor.h"

typedef struct {
    const char *at;
    const char *end;
} header_cursor;

// Skips white space, and gives the next character, or -1 at the end.
int header_peek(header_cursor *cursor);

// Steps over `token` if it comes next, after any white space.
bool header_take(header_cursor *cursor, const char *token);

typedef struct {
    // It may exceed TD_MAX_RANK, which td_tensor_describe then refuses.
    int rank;
    int64_t sizes[TD_MAX_RANK];
} header_shape;

// Reads `2,3`, `[2,3]`, `(2L, 3L)`, `(2,)` or `[]`. On failure the cursor is at the fault.
TD_CHECKED bool header_read_shape(header_cursor *cursor, header_shape *shape);

// Enough for TD_MAX_RANK sizes of 19 digits, their separators and a terminating zero.
#define HEADER_SIZES_ROOM ((size_t)TD_MAX_RANK * 21)

typedef struct {
    char text[HEADER_SIZES_ROOM];
} header_sizes;

// The tensor's dimensions in full, with a separator of one or two characters and no brackets.
header_sizes header_sizes_text(const td_tensor *tensor, const char *separator);

#endif
