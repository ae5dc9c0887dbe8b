// The result is cut into blocks: whole inner axes, and some rows of the next one, the cut axis. An operand
// that repeats within a block is spelled out in L1, and kept while it stays the same. So every loop is long
// and contiguous, however short the last axis is. A block takes all the loops in turn.
#include "ops/elementwise/broadcast.h"

#include "ops/core/axes.h"
#include "ops/kernels/move.h"

// The elements in a piece of td_parallel.
#define PIECE_ELEMENTS ((size_t)1 << 16)
// Blocks of a multiple of this many rows leave the vector loops no tail.
#define ROUND_ROWS 64
// From this length on, a run is faster to fill or copy than to gather.
#define LONG_RUN 8

typedef struct {
    size_t size;
    // They count elements, and are 0 where the operand repeats.
    size_t strides[BROADCAST_SOURCES];
} merged_axis;

typedef struct {
    const char *data;
    size_t width;
    bool repeats, repeats_in_run;
    // If it repeats, these say where each run of a block comes from.
    uint16_t offsets[MAP_BLOCK];
} source;

typedef struct {
    const broadcast_series *series;
    const td_context *context;
    source sources[BROADCAST_SOURCES];
    // The innermost axis comes first.
    int rank;
    merged_axis axes[TD_MAX_RANK];
    int cut;
    // The elements in a row of the cut axis, the rows in a full block, and the blocks along that axis.
    size_t row_size, rows, blocks;
    // A source is spelled out in runs of this length: along the innermost axis, or 1 where that is short.
    size_t run;
} block_plan;

typedef struct {
    _Alignas(TD_ALIGNMENT) char data[BROADCAST_BLOCK_BYTES];
    const char *from;
    size_t count;
} stage;

typedef struct {
    broadcast_between between;
    stage stages[BROADCAST_SOURCES];
} workspace;

static void merge_axes(block_plan *plan) {
    const broadcast_series *series = plan->series;
    const td_tensor *y = &series->y;
    size_t strides[BROADCAST_SOURCES];
    plan->axes[0].size = 1;
    for (int i = 0; i < BROADCAST_SOURCES; i++) {
        strides[i] = plan->axes[0].strides[i] = 1;
    }
    plan->rank = 1;
    for (int back = 0; back < y->rank; back++) {
        merged_axis next = {(size_t)td_size_from_end(y, back), {0}}, *last = &plan->axes[plan->rank - 1];
        bool continues = true;
        for (int i = 0; i < series->source_count; i++) {
            size_t size = (size_t)td_size_from_end(&series->sources[i], back);
            next.strides[i] = size == 1 ? 0 : strides[i];
            strides[i] *= size;
            continues &= next.strides[i] == last->strides[i] * last->size;
        }
        if (continues || next.size == 1) {
            last->size *= next.size;
        } else if (last->size == 1) {
            *last = next;
        } else {
            plan->axes[plan->rank++] = next;
        }
    }
}

static void cut_blocks(block_plan *plan) {
    plan->cut = 0;
    plan->row_size = 1;
    while (plan->cut < plan->rank - 1 && plan->axes[plan->cut].size <= MAP_BLOCK / 2 / plan->row_size) {
        plan->row_size *= plan->axes[plan->cut++].size;
    }
    size_t rows = MAP_BLOCK / plan->row_size, size = plan->axes[plan->cut].size;
    plan->rows = TD_MIN(size, rows < ROUND_ROWS ? rows : rows - rows % ROUND_ROWS);
    plan->blocks = td_piece_count(size, plan->rows);
    size_t innermost = plan->cut == 0 ? plan->rows : plan->axes[0].size;
    plan->run = innermost < LONG_RUN ? 1 : innermost;
}

static void describe_source(block_plan *plan, int operand, const td_tensor *tensor) {
    source *from = &plan->sources[operand];
    from->data = tensor->data;
    from->width = td_dtype_size(tensor->dtype);
    from->repeats = false;
    from->repeats_in_run = plan->axes[0].strides[operand] == 0;
    for (int axis = 0; axis <= plan->cut; axis++) {
        from->repeats |= plan->axes[axis].strides[operand] == 0;
    }
    from->offsets[0] = 0;
    size_t known = 1;
    for (int axis = plan->run > 1; from->repeats && axis <= plan->cut; axis++) {
        size_t total = known * (axis == plan->cut ? plan->rows : plan->axes[axis].size);
        for (size_t at = known; at < total; at++) {
            from->offsets[at] = (uint16_t)(from->offsets[at - known] + plan->axes[axis].strides[operand]);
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
                           bool fills, size_t width) {
    for (size_t at = 0; at < count; at += run) {
        const char *first = from + *offsets++ * width;
        if (fills) {
            td_fill_run(to + at * width, td_pattern_of(first, width), run * width);
        } else {
            memcpy(to + at * width, first, run * width);
        }
    }
}

static const void *spell_out(const block_plan *plan, const source *operand, const char *from, size_t count,
                             stage *block) {
    if (block->from == from && block->count >= count) {
        return block->data;
    }
    if (plan->run == 1) {
        TD_BY_WIDTH(operand->width, gather, block->data, from, operand->offsets, count);
    } else {
        TD_BY_WIDTH(operand->width, repeat_runs, block->data, from, operand->offsets, count,
                    TD_MIN(plan->run, count), operand->repeats_in_run);
    }
    block->from = from;
    block->count = count;
    return block->data;
}

void td_broadcast_block(const td_context *context, const broadcast_series *series, void *y, const void **runs,
                        size_t count, broadcast_between *between) {
    for (int at = 0; at < series->loop_count; at++) {
        const broadcast_loop *loop = &series->loops[at];
        void *to = at == series->loop_count - 1 ? y : between->blocks[at % 2];
        const void *from[MAP_OPERANDS + 1];
        for (int i = 0; i < MAP_OPERANDS; i++) {
            from[i] = runs[loop->operands[i]];
        }
        broadcast_run_loop(context, loop, to, from, count);
        runs[BROADCAST_PREVIOUS] = to;
    }
}

static void run_block(const block_plan *plan, size_t number, workspace *space) {
    const broadcast_series *series = plan->series;
    const merged_axis *cut = &plan->axes[plan->cut];
    size_t outer = number / plan->blocks, row = number % plan->blocks * plan->rows;
    size_t count = TD_MIN(plan->rows, cut->size - row) * plan->row_size;
    size_t first = (outer * cut->size + row) * plan->row_size;
    size_t offsets[BROADCAST_SOURCES] = {0};
    for (const merged_axis *axis = cut + 1; axis < plan->axes + plan->rank; axis++) {
        size_t place = outer % axis->size;
        for (int i = 0; i < series->source_count; i++) {
            offsets[i] += place * axis->strides[i];
        }
        outer /= axis->size;
    }
    const void *runs[BROADCAST_PREVIOUS + 1] = {0};
    for (int i = 0; i < series->source_count; i++) {
        const source *operand = &plan->sources[i];
        const char *from = operand->data + (offsets[i] + row * cut->strides[i]) * operand->width;
        runs[i] = operand->repeats ? spell_out(plan, operand, from, count, &space->stages[i]) : from;
    }
    char *y = (char *)series->y.data + first * td_dtype_size(series->y.dtype);
    td_broadcast_block(plan->context, series, y, runs, count, &space->between);
}

static void run_blocks(void *argument, size_t begin, size_t end) {
    workspace space;
    for (int i = 0; i < BROADCAST_SOURCES; i++) {
        space.stages[i].from = NULL;
        space.stages[i].count = 0;
    }
    for (size_t number = begin; number < end; number++) {
        run_block(argument, number, &space);
    }
}

bool td_broadcast(td_context *context, const broadcast_series *series) {
    // The plan is not zeroed, because that would take longer than a small call's loop.
    block_plan plan;
    plan.series = series;
    plan.context = context;
    merge_axes(&plan);
    cut_blocks(&plan);
    for (int i = 0; i < series->source_count; i++) {
        describe_source(&plan, i, &series->sources[i]);
    }
    size_t blocks = series->y.count / plan.row_size / plan.axes[plan.cut].size * plan.blocks;
    return td_parallel(context, blocks, PIECE_ELEMENTS / (plan.rows * plan.row_size), run_blocks, &plan);
}
