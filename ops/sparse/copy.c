#include "ops/sparse/copy.h"

#include <string.h>

typedef struct {
    char *to;
    const char *from;
} copy;

static void copy_piece(void *argument, size_t begin, size_t end) {
    const copy *work = argument;
    memcpy(work->to + begin, work->from + begin, end - begin);
}

bool sparse_copy(td_context *context, void *to, const void *from, size_t size) {
    return td_parallel(context, size, (size_t)1 << 20, copy_piece, &(copy){to, from});
}
