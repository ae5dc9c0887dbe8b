#include "ops/sparse/lines.h"

#include <inttypes.h>

#define LINES_PER_PIECE ((size_t)1 << 13)

typedef struct {
    td_sparse array;
    int64_t *starts;
} line_search;

static void find_starts(void *argument, size_t begin, size_t end) {
    const line_search search = *(const line_search *)argument;
    for (size_t line = begin, entry = 0; line < end; line++) {
        entry = sparse_seek(&search.array, entry, (int64_t)line);
        search.starts[line] = (int64_t)entry;
    }
}

bool sparse_line_starts(td_context *context, const td_sparse *array, int64_t lines, td_tensor *starts) {
    if (lines == INT64_MAX) {
        return td_fail(context, TD_TOO_LARGE, "a list of %" PRId64 " rows is beyond any max_memory", lines);
    }
    return td_tensor_new(context, TD_INT64, 1, (const int64_t[]){lines + 1}, starts) &&
           td_parallel(context, starts->count, LINES_PER_PIECE, find_starts,
                       &(line_search){*array, starts->data});
}
