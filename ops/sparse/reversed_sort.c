// Rows that never ascend are sorted by reversing them, except that a run of equal rows keeps its values'
// order.
#include "ops/sparse/entries.h"
#include "ops/sparse/sort_methods.h"

// How many rows before (direction -1) or after (1) this one are equal to it, of the `most` that there are.
static size_t equal_neighbours(const td_sparse *array, size_t row, size_t direction, size_t most) {
    size_t known = 0;
    for (size_t step = (size_t)1 << sparse_bit_length(most); step > 0; step /= 2) {
        size_t distance = known + step;
        if (distance <= most &&
            sparse_rows_equal(array->rows, (size_t)array->rank, row, row + direction * distance)) {
            known = distance;
        }
    }
    return known;
}

// Puts the values of the equal rows [begin, end) back in their first order. The run may go on beyond the
// piece [first, last).
static void place_run(const sparse_sorting *sorting, size_t begin, size_t end, size_t first, size_t last) {
    const td_sparse *array = sorting->array;
    size_t before = begin == first ? equal_neighbours(array, begin, SIZE_MAX, begin) : 0;
    size_t after = end == last ? equal_neighbours(array, end - 1, 1, array->count - end) : 0;
    size_t size = sorting->value_size;
    memcpy((char *)sorting->sorted_values + (array->count - end) * size,
           (const char *)sorting->values + (begin - before + after) * size, (end - begin) * size);
}

TD_INLINE void reverse_rows(const sparse_sorting *sorting, size_t first, size_t last, size_t rank) {
    const int64_t *rows = sorting->array->rows;
    int64_t *to = sorting->sorted_rows + (sorting->array->count - first) * rank;
    size_t begin = first;
    for (size_t row = first; row < last; row++) {
        to -= rank;
        td_will_read(rows + row * rank, TD_PREFETCH_DISTANCE);
        td_will_write(to, -(size_t)TD_PREFETCH_DISTANCE);
        memcpy(to, rows + row * rank, rank * sizeof *to);
        if (row + 1 < last && sparse_rows_equal(rows, rank, row, row + 1)) {
            continue;
        }
        if ((row > begin || row == first || row + 1 == last) && sorting->value_size > 0) {
            place_run(sorting, begin, row + 1, first, last);
        }
        begin = row + 1;
    }
}

TD_INLINE void reverse_values(const char *restrict from, size_t count, char *restrict end, size_t width) {
    for (size_t i = 0; i < count; i++) {
        memcpy(end - (i + 1) * width, from + i * width, width);
    }
}

static void reverse_piece(void *argument, size_t first, size_t last) {
    const sparse_sorting *sorting = argument;
    size_t size = sorting->value_size;
    if (size > 0) {
        TD_BY_WIDTH(size, reverse_values, (const char *)sorting->values + first * size, last - first,
                    (char *)sorting->sorted_values + (sorting->array->count - first) * size);
    }
    SPARSE_WITH_RANK(sorting->array->rank, reverse_rows(sorting, first, last, rank))
}

bool sparse_reversed_sort(td_context *context, const sparse_sorting *sorting) {
    sparse_sorting copy = *sorting;
    return sparse_for_entries(context, sorting->array, reverse_piece, &copy);
}
