#include "ops/search/slices.h"
#include "tensord/sparse.h"

#include <inttypes.h>
#include <string.h>

// Up to this k, a heap on the stack keeps the best so far. Beyond it, sorting everything is faster.
#define MAX_HEAP 4096

enum { X, K, AXIS, LARGEST, SORTED, ALLOW_FEWER };
enum { VALUES, INDICES };

typedef struct {
    slices all;
    size_t k;
    td_tensor *results;
    // For the heap: [slices, segments, k], where there are several segments.
    ranked *partial;
    // For the sort: a row of slice and inverted key for each element, and its index beside it.
    int64_t *rows;
    int64_t *places;
} selection;

static void emit(const selection *work, size_t slice, size_t at, int64_t index) {
    size_t width = td_dtype_size(work->all.x.dtype);
    size_t offset = slice_offset(&work->all, slice, work->k, at);
    memcpy((char *)work->results[VALUES].data + offset * width,
           slice_run(&work->all, slice, (size_t)index, 1).data, width);
    ((int64_t *)work->results[INDICES].data)[offset] = index;
}

static bool is_worse(ranked a, ranked b) {
    return (a.key < b.key) | ((a.key == b.key) & (a.index > b.index));
}

// The heap has its worst item first. This puts `item` in the place `at`, or below it.
static void sift(ranked *heap, size_t size, size_t at, ranked item) {
    for (size_t child = 2 * at + 1; child < size; at = child, child = 2 * at + 1) {
        child += child + 1 < size && is_worse(heap[child + 1], heap[child]);
        if (!is_worse(heap[child], item)) {
            break;
        }
        heap[at] = heap[child];
    }
    heap[at] = item;
}

static void offer(ranked *heap, size_t size, ranked item) {
    if (is_worse(heap[0], item)) {
        sift(heap, size, 0, item);
    }
}

static void emit_heap(const selection *work, size_t slice, ranked *heap) {
    for (size_t size = work->k; size-- > 0;) {
        emit(work, slice, size, heap[0].index);
        sift(heap, size, 0, heap[size]);
    }
}

// Only the last segment can be shorter than k.
static size_t heap_size(const selection *work, size_t segment) {
    return TD_MIN(work->k, work->all.around.length - segment * work->all.segment_length);
}

// The heap's indices count from the segment's start.
static void fill_heap(const selection *work, size_t slice, size_t segment, ranked *heap) {
    const slices *all = &work->all;
    size_t start = segment * all->segment_length;
    size_t length = TD_MIN(all->segment_length, all->around.length - start);
    size_t size = heap_size(work, segment);
    all->kernels->all(all->order, slice_run(all, slice, start, size), heap);
    for (size_t at = size / 2; at-- > 0;) {
        sift(heap, size, at, heap[at]);
    }
    ranked found[RANK_BLOCK];
    // Blocks grow as the bar rises, since a block is judged by the bar at its start.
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
    const selection *work = argument;
    ranked heap[MAX_HEAP];
    for (size_t item = begin; item < end; item++) {
        size_t slice = item / work->all.segments;
        fill_heap(work, slice, item % work->all.segments,
                  work->partial ? work->partial + item * work->k : heap);
        if (!work->partial) {
            emit_heap(work, slice, heap);
        }
    }
}

static void merge_segments(void *argument, size_t begin, size_t end) {
    const selection *work = argument;
    for (size_t slice = begin; slice < end; slice++) {
        ranked *heap = work->partial + slice * work->all.segments * work->k;
        for (size_t segment = 1; segment < work->all.segments; segment++) {
            for (size_t i = 0; i < heap_size(work, segment); i++) {
                ranked item = heap[segment * work->k + i];
                item.index += (int64_t)(segment * work->all.segment_length);
                offer(heap, work->k, item);
            }
        }
        emit_heap(work, slice, heap);
    }
}

static bool select_by_heap(td_context *context, selection *work) {
    slices_cut(&work->all, 4 * SEARCH_PIECE);
    size_t items = slice_count(&work->all) * work->all.segments;
    if (work->all.segments > 1) {
        work->partial = td_allocate(context, items, work->k * sizeof *work->partial);
        if (!work->partial) {
            return false;
        }
    }
    return td_parallel(context, items, SEARCH_PIECE / work->all.segment_length, select_in_segments, work) &&
           (!work->partial || td_parallel(context, slice_count(&work->all), 1, merge_segments, work));
}

static void list_elements(void *argument, size_t begin, size_t end) {
    const selection *work = argument;
    size_t length = work->all.around.length;
    ranked found[RANK_BLOCK];
    for (size_t at = begin; at < end;) {
        size_t slice = at / length, first = at % length;
        rank_run run = slice_run(&work->all, slice, first, TD_MIN(RANK_BLOCK, end - at));
        work->all.kernels->all(work->all.order, run, found);
        for (size_t i = 0; i < run.count; i++, at++) {
            work->rows[2 * at] = (int64_t)slice;
            work->rows[2 * at + 1] = ~found[i].key;
            work->places[at] = (int64_t)(first + i);
        }
    }
}

static void emit_sorted(void *argument, size_t begin, size_t end) {
    const selection *work = argument;
    for (size_t item = begin; item < end; item++) {
        size_t slice = item / work->k, at = item % work->k;
        emit(work, slice, at, work->places[slice * work->all.around.length + at]);
    }
}

static bool select_by_sort(td_context *context, selection *work) {
    size_t count = work->all.x.count;
    td_tensor rows, places;
    if (!td_tensor_new(context, TD_INT64, 2, (int64_t[]){(int64_t)count, 2}, &rows) ||
        !td_tensor_new(context, TD_INT64, 1, rows.shape, &places)) {
        return false;
    }
    work->rows = rows.data;
    work->places = places.data;
    td_sparse array = td_sparse_view(&rows, count, 2);
    if (!td_parallel(context, count, SEARCH_PIECE, list_elements, work) ||
        !td_sparse_sort_with_values(context, &array, NULL, &places)) {
        return false;
    }
    work->places = places.data;
    return td_parallel(context, work->results[VALUES].count, SEARCH_PIECE, emit_sorted, work);
}

static bool run(td_context *context, const td_node *node, td_tensor *results) {
    const td_tensor *x = &node->arguments[X].tensor;
    int64_t k = node->arguments[K].integer;
    ranking order = {.smallest_is_best = !node->arguments[LARGEST].integer,
                     .nan_is_best = node->arguments[LARGEST].integer};
    selection work = {.results = results};
    if (!slices_of(context, x, node->arguments[AXIS].integer, order, &work.all)) {
        return false;
    }
    k = node->arguments[ALLOW_FEWER].integer ? TD_MIN(k, (int64_t)work.all.around.length) : k;
    work.k = (size_t)k;
    if (k < 0 || work.k > work.all.around.length) {
        return td_invalid(context,
                          "`k` is %" PRId64 " but must be from 0 to %zu, the size of axis %d of `x` %s", k,
                          work.all.around.length, work.all.axis, td_tensor_shape_text(x).text);
    }
    td_tensor shaped = work.all.x;
    shaped.shape[work.all.axis] = k;
    int rank = k == 1 ? x->rank : shaped.rank;
    if (!td_tensor_new(context, x->dtype, rank, shaped.shape, &results[VALUES]) ||
        !td_tensor_new(context, TD_INT64, rank, shaped.shape, &results[INDICES])) {
        return false;
    }
    return results[VALUES].count == 0 || (k <= MAX_HEAP ? select_by_heap : select_by_sort)(context, &work);
}

const td_op td_op_top_k = {
    .name = "top_k",
    .summary = "The k largest or smallest elements along an axis, best first. NaN is the largest value.",
    .parameters =
        (const td_parameter[]){
            [X] = {.name = "x", .kind = TD_TENSOR, .summary = "The tensor to search."},
            [K] = {.name = "k",
                   .kind = TD_INTEGER,
                   .summary = "How many to take, from 0 to the size of the axis."},
            [AXIS] = {.name = "axis",
                      .kind = TD_INTEGER,
                      .fallback = "-1",
                      .summary = "The axis to search along."},
            [LARGEST] = {.name = "largest",
                         .kind = TD_BOOLEAN,
                         .fallback = "true",
                         .summary = "False takes the smallest."},
            [SORTED] = {.name = "sorted",
                        .kind = TD_BOOLEAN,
                        .fallback = "true",
                        .summary = "Accepted as in ONNX. The results are sorted either way."},
            [ALLOW_FEWER] = {.name = "allow_fewer",
                             .kind = TD_BOOLEAN,
                             .fallback = "false",
                             .summary =
                                 "Whether a k above the size of the axis takes all of it, and is no error."},
            {0},
        },
    .results =
        (const td_result[]){
            {.name = "values", .summary = "The elements, with k on the axis."},
            {.name = "indices",
             .summary = "Their int64 indices along the axis; the lower comes first among equals."},
            {0}},
    .flags = TD_MOVES,
    .example_request = "{\"x\":[3,9,1,9,5],\"k\":3}",
    .example_reply = "{\"values\":{\"dtype\":\"int64\",\"shape\":[3],\"data\":[9,9,5]},\"indices\":{"
                     "\"dtype\":\"int64\",\"shape\":[3],\"data\":[1,3,4]}}",
    .run = run,
};
