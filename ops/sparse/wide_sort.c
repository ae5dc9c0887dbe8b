// Keys beyond one word: a stable sort of the row numbers by each chunk of the key, from the lowest up.
#include "ops/sparse/entries.h"
#include "ops/sparse/sort_methods.h"

#define ROWS_AHEAD 16

typedef struct {
    const sparse_sorting *sorting;
    const sparse_radix_table *kernels;
    uint64_t *order;
    uint64_t *chunks;
    // The chunk is the key's bits [bottom, top).
    int bottom;
    int top;
} wide_sorter;

// The part of one axis that falls within the chunk.
typedef struct {
    int axis;
    sparse_field field;
    int place;
} chunk_part;

static int list_parts(const wide_sorter *sort, chunk_part *parts) {
    int count = 0;
    for (int axis = sort->sorting->array->rank - 1, start = 0; axis >= 0; axis--) {
        int end = start + sort->sorting->layout.bits[axis];
        int bottom = TD_MAX(start, sort->bottom);
        int top = TD_MIN(end, sort->top);
        if (bottom < top) {
            parts[count++] =
                (chunk_part){axis, {bottom - start, sparse_low_bits(top - bottom)}, bottom - sort->bottom};
        }
        start = end;
    }
    return count;
}

static void extract_chunks(void *argument, size_t begin, size_t end) {
    const wide_sorter *sort = argument;
    const int64_t *rows = sort->sorting->array->rows;
    size_t rank = (size_t)sort->sorting->array->rank;
    chunk_part parts[TD_MAX_RANK] = {0};
    int part_count = list_parts(sort, parts);
    for (size_t i = begin; i < end; i++) {
        __builtin_prefetch(rows + sort->order[TD_MIN(i + ROWS_AHEAD, end - 1)] * rank + parts[0].axis);
        const int64_t *row = rows + sort->order[i] * rank;
        uint64_t chunk = 0;
        for (const chunk_part *part = parts; part < parts + part_count; part++) {
            uint64_t offset = (uint64_t)row[part->axis] - (uint64_t)sort->sorting->layout.low[part->axis];
            chunk |= sparse_field_of(offset, part->field) << part->place;
        }
        sort->chunks[i] = chunk;
    }
}

static void gather_entries(void *argument, size_t begin, size_t end) {
    const wide_sorter *sort = argument;
    const sparse_sorting *sorting = sort->sorting;
    sort->kernels->gather(sorting->array->rows, (size_t)sorting->array->rank * sizeof(int64_t), sort->order,
                          begin, end, sorting->sorted_rows);
    if (sorting->value_size > 0) {
        sort->kernels->gather(sorting->values, sorting->value_size, sort->order, begin, end,
                              sorting->sorted_values);
    }
}

// The chunks are rows of rank 1 whose values are the order so far.
static bool sort_by_chunk(td_context *context, wide_sorter *sort, uint64_t **spare_order) {
    int bits = sort->top - sort->bottom;
    td_sparse chunks = {.rank = 1, .count = sort->sorting->array->count, .rows = (int64_t *)sort->chunks};
    sparse_sorting round = {.array = &chunks,
                            .layout = {.bits = {bits}, .total_bits = bits},
                            .value_size = sizeof *sort->order,
                            .values = sort->order,
                            .sorted_rows = sort->sorting->sorted_rows,
                            .sorted_values = *spare_order};
    if (!td_parallel(context, chunks.count, SPARSE_PIECE / 8, extract_chunks, sort)) {
        return false;
    }
    *spare_order = sort->order;
    sort->order = round.sorted_values;
    return sparse_radix_sort(context, &round);
}

bool sparse_wide_sort(td_context *context, const sparse_sorting *sorting) {
    size_t count = sorting->array->count;
    uint64_t *words = td_allocate(context, count, 3 * sizeof *words);
    if (!words) {
        return false;
    }
    wide_sorter sort = {sorting, sparse_radix_kernels(context), .order = words, .chunks = words + count};
    uint64_t *spare_order = words + 2 * count;
    int chunk_bits = sparse_radix_key_limit(count, sizeof *words);
    bool going = td_parallel(context, count, SPARSE_PIECE, sparse_number_entries, sort.order);
    for (; going && sort.bottom < sorting->layout.total_bits; sort.bottom = sort.top) {
        sort.top = TD_MIN(sort.bottom + chunk_bits, sorting->layout.total_bits);
        going = sort_by_chunk(context, &sort, &spare_order);
    }
    size_t grain = sparse_rows_in(SPARSE_PIECE, sorting->array->rank);
    going = going && td_parallel(context, count, grain, gather_entries, &sort);
    td_free(context, words);
    return going;
}
