#include "ops/search/top_k.h"
#include "ops/core/descriptor.h"
#include "ops/search/heap.h"
#include "ops/search/ordering.h"

#include <inttypes.h>
#include <string.h>

// Up to this k, a heap on the stack keeps the best so far. Beyond it, sorting everything is faster.
#define MAX_HEAP 4096

typedef struct {
    slices all;
    size_t k;
    td_tensor *results;
    // [slices, segments, k], where there are several segments.
    ranked *partial;
} top_search;

static void emit(const top_search *search, size_t slice, size_t at, int64_t index) {
    size_t width = td_dtype_size(search->all.x.dtype);
    size_t offset = slice_offset(&search->all, slice, search->k, at);
    memcpy((char *)search->results[VALUES].data + offset * width,
           slice_run(&search->all, slice, (size_t)index, 1).data, width);
    ((int64_t *)search->results[INDICES].data)[offset] = index;
}

static void offer(ranked *heap, size_t size, ranked item) {
    if (is_worse(heap[0], item)) {
        heap_sift(WORST_FIRST, heap, size, 0, item);
    }
}

static void emit_heap(const top_search *search, size_t slice, ranked *heap) {
    for (size_t size = search->k; size-- > 0;) {
        emit(search, slice, size, heap[0].index);
        heap_sift(WORST_FIRST, heap, size, 0, heap[size]);
    }
}

// Only the last segment can be shorter than k.
static size_t heap_size(const top_search *search, size_t segment) {
    return TD_MIN(search->k, search->all.around.length - segment * search->all.segment_length);
}

// The heap's indices count from the segment's start.
static void fill_heap(const top_search *search, size_t slice, size_t segment, ranked *heap) {
    const slices *all = &search->all;
    size_t start = segment * all->segment_length;
    size_t length = TD_MIN(all->segment_length, all->around.length - start);
    size_t size = heap_size(search, segment);
    all->kernels->all(all->order, slice_run(all, slice, start, size), heap);
    for (size_t at = size / 2; at-- > 0;) {
        heap_sift(WORST_FIRST, heap, size, at, heap[at]);
    }
    ranked found[RANK_BLOCK];
    // A whole block is compared with the heap's worst item as it was at the block's start. That item improves
    // quickly at first, so the first blocks are short.
    for (size_t done = size, count; done < length; done += count) {
        count = TD_MIN(TD_MIN(RANK_BLOCK, TD_MAX(done, RANK_BLOCK / 8)), length - done);
        size_t passed =
            all->kernels->above(all->order, slice_run(all, slice, start + done, count), heap[0].key, found);
        for (size_t i = 0; i < passed; i++) {
            offer(heap, size, (ranked){found[i].key, found[i].index + (int64_t)done});
        }
    }
}

static void select_in_segments(void *argument, size_t begin, size_t end) {
    const top_search *search = argument;
    ranked heap[MAX_HEAP];
    for (size_t item = begin; item < end; item++) {
        size_t slice = item / search->all.segments;
        fill_heap(search, slice, item % search->all.segments,
                  search->partial ? search->partial + item * search->k : heap);
        if (!search->partial) {
            emit_heap(search, slice, heap);
        }
    }
}

static void merge_segments(void *argument, size_t begin, size_t end) {
    const top_search *search = argument;
    for (size_t slice = begin; slice < end; slice++) {
        ranked *heap = search->partial + slice * search->all.segments * search->k;
        for (size_t segment = 1; segment < search->all.segments; segment++) {
            for (size_t i = 0; i < heap_size(search, segment); i++) {
                ranked item = heap[segment * search->k + i];
                item.index += (int64_t)(segment * search->all.segment_length);
                offer(heap, search->k, item);
            }
        }
        emit_heap(search, slice, heap);
    }
}

static bool select_by_heap(td_context *context, top_search *search) {
    slices_cut(&search->all, 4 * SEARCH_PIECE);
    size_t items = slice_count(&search->all) * search->all.segments;
    if (search->all.segments > 1) {
        search->partial = td_allocate(context, items, search->k * sizeof *search->partial);
        if (!search->partial) {
            return false;
        }
    }
    return td_parallel(context, items, SEARCH_PIECE / search->all.segment_length, select_in_segments,
                       search) &&
           (!search->partial || td_parallel(context, slice_count(&search->all), 1, merge_segments, search));
}

static bool run(td_context *context, const td_node *node, td_tensor *results) {
    const td_tensor *x = &node->arguments[X].tensor;
    int64_t k = node->arguments[K].integer;
    ranking order = {.smallest_is_best = !node->arguments[LARGEST].integer,
                     .nan_is_best = node->arguments[LARGEST].integer};
    top_search search = {.results = results};
    if (!slices_of(context, x, node->arguments[AXIS].integer, order, &search.all)) {
        return false;
    }
    k = node->arguments[ALLOW_FEWER].integer ? TD_MIN(k, (int64_t)search.all.around.length) : k;
    search.k = (size_t)k;
    if (k < 0 || search.k > search.all.around.length) {
        return td_invalid(context,
                          "`k` is %" PRId64 " but must be from 0 to %zu, the size of axis %d of `x` %s", k,
                          search.all.around.length, search.all.axis, td_tensor_shape_text(x).text);
    }
    td_tensor shaped = search.all.x;
    shaped.shape[search.all.axis] = k;
    int rank = k == 1 ? x->rank : shaped.rank;
    if (!td_tensor_new(context, TD_INT64, rank, shaped.shape, &results[INDICES])) {
        return false;
    }
    bool is_empty = results[INDICES].count == 0;
    if (k > MAX_HEAP && !is_empty) {
        return slices_order(context, &search.all, &results[INDICES]) &&
               slices_take(context, x, search.all.axis, &results[INDICES], &results[VALUES]);
    }
    return td_tensor_new(context, x->dtype, rank, shaped.shape, &results[VALUES]) &&
           (is_empty || select_by_heap(context, &search));
}

const td_op td_op_top_k = {
    .name = "top_k",
    .summary = "The k largest or smallest elements along an axis, best first. NaN is the largest value.",
    .parameters = TD_PARAMETERS(
        TD_PARAMETER("x", TD_TENSOR, "The tensor to search."),
        TD_PARAMETER("k", TD_INTEGER, "How many to take, from 0 to the size of the axis."),
        TD_PARAMETER("axis", TD_INTEGER, "The axis to search along.", .fallback = "-1"),
        TD_PARAMETER("largest", TD_BOOLEAN, "False takes the smallest.", .fallback = "true"),
        TD_PARAMETER("sorted", TD_BOOLEAN, "Accepted as in ONNX. The results are sorted either way.",
                     .fallback = "true"),
        TD_PARAMETER("allow_fewer", TD_BOOLEAN,
                     "Whether a k above the size of the axis takes all of it, and is no error.",
                     .fallback = "false")),
    .results = TD_RESULTS(TD_RESULT("values", "The elements, with k on the axis."),
                          TD_RESULT("indices",
                                    "Their int64 indices along the axis; the lower comes first among equals.",
                                    .dtypes = TD_SET(TD_INT64))),
    .flags = TD_MOVES,
    .example_request = "{\"x\":[3,9,1,9,5],\"k\":3}",
    .example_reply = "{\"values\":{\"dtype\":\"int64\",\"shape\":[3],\"data\":[9,9,5]},\"indices\":{"
                     "\"dtype\":\"int64\",\"shape\":[3],\"data\":[1,3,4]}}",
    .run = run,
};
