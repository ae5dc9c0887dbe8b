#include "ops/search/slices.h"

bool slices_of(td_context *context, const td_tensor *x, int64_t axis, ranking order, slices *all) {
    *all = (slices){.x = td_with_an_axis(x), .order = order, .kernels = rank_kernels_for(context, x->dtype)};
    all->order.dtype = x->dtype;
    if (!td_axis_resolve(context, "axis", axis, all->x.rank, &all->axis)) {
        return false;
    }
    all->around = td_around_axis(&all->x, all->axis);
    slices_cut(all, SEARCH_PIECE);
    return true;
}

void slices_cut(slices *all, size_t segment_length) {
    all->segment_length = TD_MAX(1, TD_MIN(segment_length, all->around.length));
    all->segments = td_piece_count(all->around.length, all->segment_length);
}

rank_run slice_run(const slices *all, size_t slice, size_t first, size_t count) {
    size_t offset = slice_offset(all, slice, all->around.length, first);
    return (rank_run){(const char *)all->x.data + offset * td_dtype_size(all->x.dtype), all->around.inner,
                      TD_MIN(count, all->around.length - first)};
}

typedef struct {
    const rank_table *kernels;
    const td_tensor *x;
    int64_t *keys;
} key_listing;

static void list_keys(void *argument, size_t begin, size_t end) {
    const key_listing *listing = argument;
    td_dtype dtype = listing->x->dtype;
    rank_run run = {(const char *)listing->x->data + begin * td_dtype_size(dtype), 1, end - begin};
    listing->kernels->keys((ranking){.dtype = dtype, .nan_is_best = true}, run, listing->keys + begin);
}

bool td_rising_keys(td_context *context, const td_tensor *x, td_tensor *keys) {
    return td_tensor_new(context, TD_INT64, x->rank, x->shape, keys) &&
           td_parallel(context, x->count, SEARCH_PIECE, list_keys,
                       &(key_listing){rank_kernels_for(context, x->dtype), x, keys->data});
}
