#include "ops/kernels/sparse_remap.h"
#include "ops/kernels/stream.h"

// Few enough rows that the loads of the next block and the stores of the last are under way during the
// divisions. It is a multiple of 8, so that every block writes whole cache lines.
#define BLOCK_ROWS 32

static void remap(void *argument, size_t begin, size_t end) {
    sparse_remap *work = argument;
    _Alignas(TD_CACHE_LINE) int64_t stage[BLOCK_ROWS * TD_MAX_RANK];
    uint64_t offsets[BLOCK_ROWS];
    size_t new_rank = (size_t)work->new_shape.rank;
    bool stream = TD_CAN_STREAM && work->stream;
    for (size_t row = begin; row < end; row += BLOCK_ROWS) {
        size_t count = TD_MIN(BLOCK_ROWS, end - row);
        if (!TD_KERNELS(sparse_row_kernels)
                 .linearise(td_sparse_at(work->from, row), count, work->from->rank, &work->old_shape,
                            offsets)) {
            work->outside = true;
            break;
        }
        int64_t *to = work->to + row * new_rank;
        td_unravel_offsets(&work->new_shape, offsets, count, sizeof *to, stream ? stage : to);
        if (stream) {
            td_stream_copy(to, stage, count * new_rank * sizeof *to);
        }
    }
    td_stream_fence();
}

const sparse_remap_table TD_KERNELS(sparse_remap_kernels) = {remap};
