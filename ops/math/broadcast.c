// The result is cut into blocks: whole inner axes, and some rows of the next one, the cut axis. An operand
// that repeats within a block is spelled out in L1, and kept while it stays the same. So every loop is long
// and contiguous, however short the last axis is.
#include "ops/math/broadcast.h"

#include "ops/kernels/move.h"

#include <inttypes.h>

// Blocks of a multiple of this many rows leave the vector loops no tail.
#define ROUND_ROWS 64
// From this length on, a run is faster to fill or copy than to gather.
#define LONG_RUN 8

typedef struct {
    size_t size;
    // In elements, and 0 where the operand repeats.
    size_t strides[MAP_OPERANDS];
} merged_axis;

typedef struct {
    const char *data;
    size_t width;
    bool repeats;
    // Where it repeats, the source of each element of a block.
    uint16_t offsets[MAP_BLOCK];
} source;

typedef struct {
    map_fn *loop;
    char *to;
    size_t width;
    int arity;
    source sources[MAP_OPERANDS];
    // Innermost first.
    int rank;
    merged_axis axes[TD_MAX_RANK];
    int cut;
    // The elements in a row of the cut axis, the rows in a full block, and the blocks along that axis.
    size_t row_size, rows, blocks;
} plan;

typedef struct {
    _Alignas(TD_ALIGNMENT) char data[MAP_BLOCK * sizeof(uint64_t)];
    const char *from;
    size_t count;
} stage;

static int64_t size_from_end(const td_tensor *tensor, int back) {
    return back < tensor->rank ? tensor->shape[tensor->rank - 1 - back] : 1;
}

static bool refuse(td_context *context, const td_operand *a, const td_operand *b, int back) {
    return td_invalid(context,
                      "%s has shape %s and %s has shape %s, which do not broadcast: axis %d is %" PRId64
                      " in one and %" PRId64 " in the other, but must be the same or 1; shapes line up at "
                      "their ends, and unsqueeze adds axes",
                      a->name, td_tensor_shape_text(a->tensor).text, b->name,
                      td_tensor_shape_text(b->tensor).text, -1 - back, size_from_end(a->tensor, back),
                      size_from_end(b->tensor, back));
}

static bool new_result(td_context *context, const td_operand *operands, int arity, td_dtype dtype,
                       td_tensor *y) {
    int rank = 0;
    for (int i = 0; i < arity; i++) {
        rank = TD_MAX(rank, operands[i].tensor->rank);
    }
    int64_t shape[TD_MAX_RANK] = {0};
    for (int back = 0; back < rank; back++) {
        const td_operand *decider = operands;
        for (int i = 1; i < arity; i++) {
            int64_t known = size_from_end(decider->tensor, back),
                    size = size_from_end(operands[i].tensor, back);
            if (known == 1) {
                decider = &operands[i];
            } else if (size != 1 && size != known) {
                return refuse(context, decider, &operands[i], back);
            }
        }
        shape[rank - 1 - back] = size_from_end(decider->tensor, back);
    }
    return td_tensor_new(context, dtype, rank, shape, y);
}

static void merge_axes(plan *work, const td_operand *operands, const td_tensor *y) {
    size_t strides[MAP_OPERANDS] = {1, 1, 1};
    work->axes[0] = (merged_axis){1, {1, 1, 1}};
    work->rank = 1;
    for (int back = 0; back < y->rank; back++) {
        merged_axis next = {(size_t)size_from_end(y, back), {0}}, *last = &work->axes[work->rank - 1];
        bool continues = true;
        for (int i = 0; i < work->arity; i++) {
            size_t size = (size_t)size_from_end(operands[i].tensor, back);
            next.strides[i] = size == 1 ? 0 : strides[i];
            strides[i] *= size;
            continues &= next.strides[i] == last->strides[i] * last->size;
        }
        if (continues || next.size == 1) {
            last->size *= next.size;
        } else if (last->size == 1) {
            *last = next;
        } else {
            work->axes[work->rank++] = next;
        }
    }
}

static void cut_blocks(plan *work) {
    work->cut = 0;
    work->row_size = 1;
    while (work->cut < work->rank - 1 && work->axes[work->cut].size <= MAP_BLOCK / 2 / work->row_size) {
        work->row_size *= work->axes[work->cut++].size;
    }
    size_t rows = MAP_BLOCK / work->row_size, size = work->axes[work->cut].size;
    work->rows = TD_MIN(size, rows < ROUND_ROWS ? rows : rows - rows % ROUND_ROWS);
    work->blocks = td_piece_count(size, work->rows);
}

static void describe_source(plan *work, int operand, const td_tensor *tensor) {
    source *from = &work->sources[operand];
    from->data = tensor->data;
    from->width = td_dtype_size(tensor->dtype);
    from->repeats = false;
    for (int axis = 0; axis <= work->cut; axis++) {
        from->repeats |= work->axes[axis].strides[operand] == 0;
    }
    from->offsets[0] = 0;
    size_t known = 1;
    for (int axis = 0; from->repeats && axis <= work->cut; axis++) {
        size_t total = known * (axis == work->cut ? work->rows : work->axes[axis].size);
        for (size_t at = known; at < total; at++) {
            from->offsets[at] = (uint16_t)(from->offsets[at - known] + work->axes[axis].strides[operand]);
        }
        known = total;
    }
}

TD_INLINE void gather(char *to, const char *from, const uint16_t *offsets, size_t count, size_t width) {
    for (size_t at = 0; at < count; at++) {
        memcpy(to + at * width, from + offsets[at] * width, width);
    }
}

TD_INLINE void repeat_runs(char *to, const char *from, const uint16_t *offsets, size_t count, size_t run,
                           size_t width) {
    for (size_t at = 0; at < count; at += run) {
        const char *first = from + offsets[at] * width;
        if (offsets[1] == 0) {
            td_fill_run(to + at * width, td_pattern_of(first, width), run * width);
        } else {
            memcpy(to + at * width, first, run * width);
        }
    }
}

static const void *spell_out(const plan *work, const source *operand, const char *from, size_t count,
                             stage *block) {
    if (block->from == from && block->count >= count) {
        return block->data;
    }
    size_t run = TD_MIN(work->axes[0].size, count);
    if (run < LONG_RUN) {
        TD_BY_WIDTH(operand->width, gather, block->data, from, operand->offsets, count);
    } else {
        TD_BY_WIDTH(operand->width, repeat_runs, block->data, from, operand->offsets, count, run);
    }
    block->from = from;
    block->count = count;
    return block->data;
}

static void run_block(const plan *work, size_t number, stage *stages) {
    const merged_axis *cut = &work->axes[work->cut];
    size_t outer = number / work->blocks, row = number % work->blocks * work->rows;
    size_t count = TD_MIN(work->rows, cut->size - row) * work->row_size;
    char *to = work->to + (outer * cut->size + row) * work->row_size * work->width;
    size_t offsets[MAP_OPERANDS] = {0};
    for (const merged_axis *axis = cut + 1; axis < work->axes + work->rank; axis++) {
        for (int i = 0; i < MAP_OPERANDS; i++) {
            offsets[i] += outer % axis->size * axis->strides[i];
        }
        outer /= axis->size;
    }
    const void *runs[MAP_OPERANDS] = {0};
    for (int i = 0; i < work->arity; i++) {
        const source *operand = &work->sources[i];
        const char *from = operand->data + (offsets[i] + row * cut->strides[i]) * operand->width;
        runs[i] = operand->repeats ? spell_out(work, operand, from, count, &stages[i]) : from;
    }
    work->loop(to, runs, count);
}

static void run_blocks(void *argument, size_t begin, size_t end) {
    stage stages[MAP_OPERANDS];
    for (int i = 0; i < MAP_OPERANDS; i++) {
        stages[i].from = NULL;
        stages[i].count = 0;
    }
    for (size_t number = begin; number < end; number++) {
        run_block(argument, number, stages);
    }
}

bool td_broadcast(td_context *context, map_fn *loop, td_operands operands, td_dtype dtype, td_tensor *y) {
    plan work = {.loop = loop, .width = td_dtype_size(dtype), .arity = 1};
    while (work.arity < MAP_OPERANDS && operands.items[work.arity].tensor) {
        work.arity++;
    }
    if (!new_result(context, operands.items, work.arity, dtype, y)) {
        return false;
    }
    if (y->count == 0) {
        return true;
    }
    work.to = y->data;
    merge_axes(&work, operands.items, y);
    cut_blocks(&work);
    for (int i = 0; i < work.arity; i++) {
        describe_source(&work, i, operands.items[i].tensor);
    }
    size_t blocks = y->count / work.row_size / work.axes[work.cut].size * work.blocks;
    return td_parallel(context, blocks, BROADCAST_PIECE / (work.rows * work.row_size), run_blocks, &work);
}
