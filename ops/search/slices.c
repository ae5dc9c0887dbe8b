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
