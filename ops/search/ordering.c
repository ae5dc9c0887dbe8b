// Short slices are sorted one by one on the stack. Long ones become the rows of one sparse index array.
#include "ops/search/ordering.h"

#include "ops/index/lookup.h"
#include "ops/kernels/sparse_radix.h"

#define SHORT_SLICE 4096
#define PIECE ((size_t)1 << 15)

typedef struct {
    const slices *all;
    const sparse_radix_table *radix;
    // The length of the axis in `indices`.
    size_t kept;
    int64_t *indices;
    // For long slices, each element has a row and its index in the slice. The row is the slice's number, if
    // there are several, and then the key.
    td_sparse rows;
    td_tensor places;
} slice_sort;

// The sorts ascend, so the best element needs the least key.
static void read_keys(const slices *all, rank_run run, int64_t *keys) {
    ranking reversed = all->order;
    reversed.smallest_is_best = !reversed.smallest_is_best;
    reversed.nan_is_best = !reversed.nan_is_best;
    all->kernels->keys(reversed, run, keys);
}

// Gives the bits that the keys need once `least` is taken from them.
static int measure_keys(const int64_t *keys, size_t count, uint64_t *least) {
    int64_t low = keys[0], high = keys[0];
    for (size_t i = 1; i < count; i++) {
        low = TD_MIN(low, keys[i]);
        high = TD_MAX(high, keys[i]);
    }
    *least = (uint64_t)low;
    return sparse_bit_length((uint64_t)high - (uint64_t)low);
}

// An item is a key above its index. A key that is too wide for that loses its lowest bits, which then order
// each run of ties.
static void sort_short_slice(const slice_sort *sort, const int64_t *keys, size_t count, uint64_t *items) {
    uint64_t spare[SHORT_SLICE], least;
    int index_bits = sparse_bit_length(count);
    int excess = measure_keys(keys, count, &least) + index_bits - 64;
    int lost = TD_MAX(excess, 0);
    for (size_t i = 0; i < count; i++) {
        items[i] = ((uint64_t)keys[i] - least) >> lost << index_bits | i;
    }
    sort->radix->sort(items, count, index_bits, spare);
    for (size_t first = 0, end; lost > 0 && first < count; first = end) {
        uint64_t top = items[first] >> index_bits;
        for (end = first; end < count && items[end] >> index_bits == top; end++) {
            uint64_t index = items[end] & sparse_low_bits(index_bits);
            items[end] = (((uint64_t)keys[index] - least) & sparse_low_bits(lost)) << index_bits | index;
        }
        if (end - first > 1) {
            sort->radix->sort(items + first, end - first, index_bits, spare);
        }
    }
}

static void sort_short_slices(void *argument, size_t begin, size_t end) {
    const slice_sort *sort = argument;
    size_t length = sort->all->around.length, stride = sort->all->around.inner, kept = sort->kept;
    uint64_t index_mask = sparse_low_bits(sparse_bit_length(length));
    int64_t keys[SHORT_SLICE];
    uint64_t items[SHORT_SLICE];
    for (size_t slice = begin; slice < end; slice++) {
        read_keys(sort->all, slice_run(sort->all, slice, 0, length), keys);
        sort_short_slice(sort, keys, length, items);
        int64_t *indices = sort->indices + slice_offset(sort->all, slice, kept, 0);
        for (size_t at = 0; at < kept; at++) {
            indices[at * stride] = (int64_t)(items[at] & index_mask);
        }
    }
}

static void list_elements(void *argument, size_t begin, size_t end) {
    const slice_sort *sort = argument;
    size_t length = sort->all->around.length, rank = (size_t)sort->rows.rank;
    int64_t keys[RANK_BLOCK];
    for (size_t at = begin; at < end;) {
        size_t slice = at / length, first = at % length;
        rank_run run = slice_run(sort->all, slice, first, TD_MIN(RANK_BLOCK, end - at));
        read_keys(sort->all, run, keys);
        for (size_t i = 0; i < run.count; i++, at++) {
            sort->rows.rows[at * rank] = (int64_t)slice;
            sort->rows.rows[at * rank + rank - 1] = keys[i];
            if (sort->places.dtype == TD_UINT32) {
                ((uint32_t *)sort->places.data)[at] = (uint32_t)(first + i);
            } else {
                ((uint64_t *)sort->places.data)[at] = first + i;
            }
        }
    }
}

static void write_indices(void *argument, size_t begin, size_t end) {
    const slice_sort *sort = argument;
    size_t kept = sort->kept, stride = sort->all->around.inner;
    for (size_t item = begin, count; item < end; item += count) {
        size_t slice = item / kept, first = item % kept, from = slice * sort->all->around.length + first;
        int64_t *indices = sort->indices + slice_offset(sort->all, slice, kept, first);
        count = TD_MIN(kept - first, end - item);
        for (size_t i = 0; i < count; i++) {
            indices[i * stride] = sort->places.dtype == TD_UINT32
                                      ? ((const uint32_t *)sort->places.data)[from + i]
                                      : ((const int64_t *)sort->places.data)[from + i];
        }
    }
}

static bool sort_long_slices(td_context *context, slice_sort *sort) {
    size_t count = sort->all->x.count;
    // An index of 32 bits travels within the radix sort's item, where a wider one is fetched afterwards.
    td_dtype place_dtype = sort->all->around.length <= UINT32_MAX ? TD_UINT32 : TD_UINT64;
    if (!td_sparse_new(context, count, slice_count(sort->all) > 1 ? 2 : 1, &sort->rows) ||
        !td_tensor_new(context, place_dtype, 1, (int64_t[]){(int64_t)count}, &sort->places)) {
        return false;
    }
    sort->rows.count = count;
    return td_parallel(context, count, PIECE, list_elements, sort) &&
           td_sparse_sort_with_values(context, &sort->rows, NULL, &sort->places) &&
           td_parallel(context, slice_count(sort->all) * sort->kept, PIECE, write_indices, sort);
}

bool slices_order(td_context *context, const slices *all, const td_tensor *indices) {
    slice_sort sort = {.all = all,
                       .radix = sparse_radix_kernels(context),
                       .kept = indices->count / slice_count(all),
                       .indices = indices->data};
    size_t length = all->around.length;
    if (length <= SHORT_SLICE) {
        return td_parallel(context, slice_count(all), PIECE / length, sort_short_slices, &sort);
    }
    td_scope scratch = td_scope_open(context);
    bool sorted = sort_long_slices(context, &sort);
    td_scope_close(context, scratch);
    return sorted;
}

bool slices_take(td_context *context, const td_tensor *x, int axis, const td_tensor *indices,
                 td_tensor *values) {
    td_lookup lookup;
    return td_lookup_elements(context, x, indices, axis, &lookup) && td_lookup_take(context, &lookup, values);
}
