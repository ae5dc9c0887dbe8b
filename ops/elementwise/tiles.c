// A series whose sources are sliced or transposed. The result is cut into tiles with long runs both there and
// in the largest source. A tile's scattered elements are brought together in cache, and the loops then write
// its runs straight to the result. Loops over bytes run only once for each of the 256 values, into a table.
#include "ops/core/axes.h"
#include "ops/elementwise/broadcast.h"
#include "ops/kernels/move.h"
#include "ops/layout/strided.h"

#include <stdlib.h>

#define PIECE_ELEMENTS ((size_t)1 << 16)
// A large result is cut into this many pieces or more, which are long enough for prefetching to pay.
#define FEWEST_PIECES 16
#define LONGEST_PIECE ((size_t)1 << 19)
#define TILE_ELEMENTS ((size_t)1 << 15)
#define STAGE_BYTES ((size_t)128 << 10)
// The runs that a tile should have, in elements.
#define RESULT_RUN 1024
#define SOURCE_RUN 32
// After the strides of the sources come those that count tables, and the result's.
#define TABLE BROADCAST_SOURCES
#define RESULT (TABLE + 1)
#define TABLE_ENTRIES ((size_t)256)
#define MOST_TABLES 16
// A lookup costs about as much as two loops.
#define FEWEST_TABLED_LOOPS 3

typedef struct {
    size_t size;
    // The size of a full tile.
    size_t extent;
    ptrdiff_t strides[RESULT + 1];
} tile_axis;

// How a source's elements lie along a run of the result.
typedef enum { IN_A_ROW, ALL_THE_SAME, SCATTERED } source_kind;

typedef struct {
    const broadcast_series *series;
    const td_context *context;
    // The innermost axis comes first. A run covers those up to `cut`.
    int rank, cut;
    tile_axis axes[TD_MAX_RANK];
    size_t tile_elements, most_elements;
    source_kind kinds[BROADCAST_SOURCES];
    size_t widths[RESULT + 1];
    // The results for each value of the first source, in a table for each choice of the others. Or NULL.
    const char *tables;
} tile_plan;

typedef struct {
    size_t sizes[TD_MAX_RANK];
    // Of its first element, in each source and in the result.
    ptrdiff_t offsets[RESULT + 1];
} tile;

typedef struct {
    broadcast_between between;
    _Alignas(TD_ALIGNMENT) char repeated[BROADCAST_SOURCES][BROADCAST_BLOCK_BYTES];
    _Alignas(TD_ALIGNMENT) char stage[STAGE_BYTES];
    const char *repeated_from[BROADCAST_SOURCES];
    const char *staged[BROADCAST_SOURCES];
} workspace;

// Its blocks are not zeroed, because that would take longer than a tile.
static void start_workspace(workspace *space) {
    memset(space->repeated_from, 0, sizeof space->repeated_from);
    memset(space->staged, 0, sizeof space->staged);
}

static void merge_axes(tile_plan *plan) {
    const broadcast_series *series = plan->series;
    size_t count = 1;
    for (int back = 0; back < series->y.rank; back++) {
        tile_axis next = {(size_t)td_size_from_end(&series->y, back), 1, {[RESULT] = (ptrdiff_t)count}};
        if (next.size == 1) {
            continue;
        }
        tile_axis *last = &plan->axes[TD_MAX(plan->rank - 1, 0)];
        bool continues = plan->rank > 0;
        for (int i = 0; i < series->source_count; i++) {
            next.strides[i] = series->strides[i][back];
            continues &= next.strides[i] == last->strides[i] * (ptrdiff_t)last->size;
        }
        if (continues) {
            last->size *= next.size;
        } else {
            plan->axes[plan->rank++] = next;
        }
        count *= next.size;
    }
}

// Of the axes that are not `taken`, the one along which the side's elements are nearest, or -1.
static int nearest_axis(const tile_plan *plan, int side, const bool *taken) {
    int nearest = -1;
    for (int axis = 0; axis < plan->rank; axis++) {
        ptrdiff_t reach = labs(plan->axes[axis].strides[side]);
        if (!taken[axis] && reach > 0 && (nearest < 0 || reach < labs(plan->axes[nearest].strides[side]))) {
            nearest = axis;
        }
    }
    return nearest;
}

// Grows the tile until it has runs of about `length` on one side, or is full.
static void grow_tile(tile_plan *plan, int side, size_t length) {
    bool taken[TD_MAX_RANK] = {0};
    for (int at; length > 1 && (at = nearest_axis(plan, side, taken)) >= 0; taken[at] = true) {
        tile_axis *axis = &plan->axes[at];
        size_t others = plan->tile_elements / axis->extent;
        size_t wanted = axis->size <= 2 * length ? axis->size : length;
        axis->extent = TD_MAX(axis->extent, TD_MIN(wanted, plan->most_elements / others));
        plan->tile_elements = others * axis->extent;
        length = axis->extent < axis->size ? 1 : td_piece_count(length, axis->size);
    }
}

static void choose_tile(tile_plan *plan) {
    const td_tensor *sources = plan->series->sources;
    int largest = 0;
    size_t staged_width = 0;
    for (int i = 0; i < plan->series->source_count; i++) {
        plan->widths[i] = td_dtype_size(sources[i].dtype);
        staged_width += sources[i].count > 1 ? plan->widths[i] : 0;
        largest = sources[i].count > sources[largest].count ? i : largest;
    }
    plan->widths[RESULT] = td_dtype_size(plan->series->y.dtype);
    // A multiple of the alignment keeps each source's stage aligned.
    size_t fitting = STAGE_BYTES / TD_MAX(staged_width, 1) / TD_ALIGNMENT * TD_ALIGNMENT;
    plan->most_elements = TD_MIN(TILE_ELEMENTS, fitting);
    grow_tile(plan, RESULT, RESULT_RUN);
    grow_tile(plan, largest, SOURCE_RUN);
    grow_tile(plan, RESULT, plan->most_elements);
    while (plan->cut < plan->rank - 1 && plan->axes[plan->cut].extent == plan->axes[plan->cut].size) {
        plan->cut++;
    }
}

static source_kind kind_of(const tile_plan *plan, int source) {
    bool in_a_row = true, all_the_same = true;
    for (const tile_axis *axis = plan->axes; axis <= plan->axes + plan->cut; axis++) {
        in_a_row &= axis->extent == 1 || axis->strides[source] == axis->strides[RESULT];
        all_the_same &= axis->extent == 1 || axis->strides[source] == 0;
    }
    return all_the_same ? ALL_THE_SAME : in_a_row ? IN_A_ROW : SCATTERED;
}

static void advance(ptrdiff_t *offsets, const tile_axis *axis, size_t steps) {
    for (int side = 0; side <= RESULT; side++) {
        offsets[side] += (ptrdiff_t)steps * axis->strides[side];
    }
}

static void find_tile(const tile_plan *plan, size_t number, tile *found) {
    for (int at = 0; at < plan->rank; at++) {
        const tile_axis *axis = &plan->axes[at];
        size_t across = td_piece_count(axis->size, axis->extent), start = number % across * axis->extent;
        number /= across;
        found->sizes[at] = TD_MIN(axis->extent, axis->size - start);
        advance(found->offsets, axis, start);
    }
}

static const char *element_of(const tile_plan *plan, int source, const ptrdiff_t *offsets) {
    const char *first = plan->series->sources[source].data;
    return first + offsets[source] * (ptrdiff_t)plan->widths[source];
}

static void stage_sources(const tile_plan *plan, const tile *part, workspace *space) {
    char *to = space->stage;
    for (int i = 0; i < plan->series->source_count; i++) {
        if (plan->kinds[i] != SCATTERED) {
            continue;
        }
        td_strided copy = {plan->widths[i], to, element_of(plan, i, part->offsets), .rank = plan->rank};
        for (int at = 0; at < plan->rank; at++) {
            copy.axes[plan->rank - 1 - at] =
                (td_strided_axis){.size = (int64_t)part->sizes[at], .from_stride = plan->axes[at].strides[i]};
        }
        td_strided_pack(&copy);
        td_strided_copy_here(plan->context, &copy);
        space->staged[i] = to;
        to += plan->most_elements * plan->widths[i];
    }
}

TD_INLINE void repeat_element(char *to, const char *element, size_t width) {
    td_fill_run(to, td_pattern_of(element, width), MAP_BLOCK * width);
}

// The source's next `count` elements, of which the run has had `done`.
static const void *next_block(const tile_plan *plan, int source, const ptrdiff_t *offsets, size_t done,
                              size_t count, workspace *space) {
    size_t width = plan->widths[source];
    if (plan->kinds[source] == SCATTERED) {
        const char *block = space->staged[source];
        space->staged[source] += count * width;
        return block;
    }
    const char *from = element_of(plan, source, offsets);
    if (plan->kinds[source] == IN_A_ROW) {
        return from + done * width;
    }
    if (space->repeated_from[source] != from) {
        space->repeated_from[source] = from;
        TD_BY_WIDTH(width, repeat_element, space->repeated[source], from);
    }
    return space->repeated[source];
}

static void write_run(const tile_plan *plan, const ptrdiff_t *offsets, size_t length, workspace *space) {
    const broadcast_series *series = plan->series;
    for (size_t done = 0; done < length; done += MAP_BLOCK) {
        size_t count = TD_MIN(MAP_BLOCK, length - done);
        const void *runs[BROADCAST_PREVIOUS + 1] = {0};
        for (int i = 0; i < series->source_count; i++) {
            runs[i] = next_block(plan, i, offsets, done, count, space);
        }
        char *y = (char *)series->y.data + ((size_t)offsets[RESULT] + done) * plan->widths[RESULT];
        td_broadcast_block(plan->context, series, y, runs, count, &space->between);
    }
}

TD_INLINE void look_up(char *restrict to, const char *table, const uint8_t *bytes, size_t count,
                       size_t width) {
    enum { GROUP = 16 };
    size_t at = 0;
    for (; at + GROUP <= count; at += GROUP) {
        td_will_write(to + at * width, TD_PREFETCH_DISTANCE);
#pragma GCC unroll 16
        for (size_t i = 0; i < GROUP; i++) {
            memcpy(to + (at + i) * width, table + bytes[at + i] * width, width);
        }
    }
    for (; at < count; at++) {
        memcpy(to + at * width, table + bytes[at] * width, width);
    }
}

static void look_up_run(const tile_plan *plan, const ptrdiff_t *offsets, size_t length, workspace *space) {
    size_t width = plan->widths[RESULT];
    TD_BY_WIDTH(width, look_up, (char *)plan->series->y.data + (size_t)offsets[RESULT] * width,
                plan->tables + (size_t)offsets[TABLE] * TABLE_ENTRIES * width,
                next_block(plan, 0, offsets, 0, length, space), length);
}

// Goes through the runs in the order in which they are staged.
static void write_runs(const tile_plan *plan, const tile *part, int axis, const ptrdiff_t *first,
                       workspace *space) {
    if (axis == plan->cut) {
        size_t length = part->sizes[axis] * (size_t)plan->axes[axis].strides[RESULT];
        (plan->tables ? look_up_run : write_run)(plan, first, length, space);
        return;
    }
    ptrdiff_t offsets[RESULT + 1];
    memcpy(offsets, first, sizeof offsets);
    for (size_t i = 0; i < part->sizes[axis]; i++) {
        write_runs(plan, part, axis - 1, offsets, space);
        advance(offsets, &plan->axes[axis], 1);
    }
}

static void write_tiles(void *argument, size_t begin, size_t end) {
    const tile_plan *plan = argument;
    workspace space;
    start_workspace(&space);
    for (size_t number = begin; number < end; number++) {
        tile part = {0};
        find_tile(plan, number, &part);
        stage_sources(plan, &part, &space);
        write_runs(plan, &part, TD_MAX(plan->rank - 1, 0), part.offsets, &space);
    }
}

// Whether the loops start by casting bytes, and all else that they read stays the same along a run. A loop
// that cannot take every value, as integer division, always starts a chain of its own.
static bool suits_tables(const tile_plan *plan) {
    const broadcast_series *series = plan->series;
    bool suits = series->loop_count >= FEWEST_TABLED_LOOPS && !series->loops[0].run &&
                 td_dtype_in(series->sources[0].dtype, TD_SET(TD_UINT8) | TD_SET(TD_INT8)) &&
                 plan->kinds[0] != ALL_THE_SAME;
    for (int i = 1; i < series->source_count; i++) {
        suits &= plan->kinds[i] == ALL_THE_SAME;
    }
    return suits;
}

// Numbers the tables along the axes on which another source varies, and gives their count.
static size_t number_tables(tile_plan *plan) {
    size_t count = 1;
    for (tile_axis *axis = plan->axes; axis < plan->axes + plan->rank; axis++) {
        bool varies = false;
        for (int i = 1; i < plan->series->source_count; i++) {
            varies |= axis->strides[i] != 0;
        }
        axis->strides[TABLE] = varies ? (ptrdiff_t)count : 0;
        count *= varies ? axis->size : 1;
    }
    return count;
}

static void fill_tables(const tile_plan *plan, char *tables, size_t count) {
    workspace space;
    start_workspace(&space);
    uint8_t bytes[TABLE_ENTRIES];
    for (size_t i = 0; i < TABLE_ENTRIES; i++) {
        bytes[i] = (uint8_t)i;
    }
    for (size_t number = 0; number < count; number++) {
        ptrdiff_t offsets[RESULT + 1] = {0};
        for (const tile_axis *axis = plan->axes; axis < plan->axes + plan->rank; axis++) {
            advance(offsets, axis,
                    axis->strides[TABLE] ? number / (size_t)axis->strides[TABLE] % axis->size : 0);
        }
        const void *runs[BROADCAST_PREVIOUS + 1] = {bytes};
        for (int i = 1; i < plan->series->source_count; i++) {
            runs[i] = next_block(plan, i, offsets, 0, TABLE_ENTRIES, &space);
        }
        td_broadcast_block(plan->context, plan->series,
                           tables + number * TABLE_ENTRIES * plan->widths[RESULT], runs, TABLE_ENTRIES,
                           &space.between);
    }
}

bool td_broadcast_tiles(td_context *context, const broadcast_series *series) {
    tile_plan plan = {.series = series, .context = context, .tile_elements = 1};
    merge_axes(&plan);
    choose_tile(&plan);
    for (int i = 0; i < series->source_count; i++) {
        plan.kinds[i] = kind_of(&plan, i);
    }
    _Alignas(TD_ALIGNMENT) char tables[MOST_TABLES * TABLE_ENTRIES * sizeof(uint64_t)];
    size_t table_count = suits_tables(&plan) ? number_tables(&plan) : SIZE_MAX;
    if (table_count <= MOST_TABLES) {
        fill_tables(&plan, tables, table_count);
        plan.tables = tables;
    }
    size_t tiles = 1;
    for (int axis = 0; axis < plan.rank; axis++) {
        tiles *= td_piece_count(plan.axes[axis].size, plan.axes[axis].extent);
    }
    size_t piece = TD_MIN(TD_MAX(series->y.count / FEWEST_PIECES, PIECE_ELEMENTS), LONGEST_PIECE);
    return td_parallel(context, tiles, piece / plan.tile_elements, write_tiles, &plan);
}
