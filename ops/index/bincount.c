#include "ops/core/descriptor.h"
#include "ops/kernels/histogram.h"
#include "ops/layout/fill.h"
#include "tensord/scalar.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { X, WEIGHTS, MINLENGTH };

// Parts of x get bins of their own, where they are large enough to repay them.
#define MOST_PARTS 8
#define ELEMENTS_PER_BIN 4

typedef struct {
    const td_context *context;
    const td_tensor *x;
    // NULL without weights.
    const double *weights;
    // The complement of the largest element as an unsigned number, since pieces can only lower a value.
    atomic_size_t largest_complement;
    size_t bins, parts, part_size;
    // Each part's int64 counts or float64 sums. Those of the first become the result.
    void *totals[MOST_PARTS];
} binning;

static histogram_items items_of(const td_tensor *x, size_t first, size_t count) {
    size_t width = td_dtype_size(x->dtype);
    return (histogram_items){(const char *)x->data + first * width, count, width};
}

static void find_largest(void *argument, size_t begin, size_t end) {
    binning *job = argument;
    uint64_t largest = histogram_kernels(job->context)->largest(items_of(job->x, begin, end - begin));
    td_keep_least(&job->largest_complement, ~largest);
}

static bool refuse_first_negative(td_context *context, const td_tensor *x) {
    for (size_t at = 0; at % HISTOGRAM_BLOCK != 0 || td_keep_going(context); at++) {
        int64_t value = (int64_t)td_load_whole(x->dtype, x->data, at);
        if (value < 0) {
            return td_invalid(context, "`x`%s is %" PRId64 " but must not be negative",
                              x->rank ? td_position_text(x, at).text : "", value);
        }
    }
    return false;
}

static bool count_bins(td_context *context, binning *job) {
    const td_tensor *x = job->x;
    if (!td_parallel(context, x->count, 2 * HISTOGRAM_BLOCK, find_largest, job)) {
        return false;
    }
    // Read as unsigned, a negative number is above all that its dtype holds.
    uint64_t largest = ~job->largest_complement;
    if (largest > td_dtype_greatest(x->dtype)) {
        return refuse_first_negative(context, x);
    }
    if (largest >= INT64_MAX) {
        return td_fail(context, TD_TOO_LARGE,
                       "`x` holds %" PRIu64 ", which needs more bins than int64 can count", largest);
    }
    job->bins = x->count ? largest + 1 : 0;
    return true;
}

static void fill_part(void *argument, size_t begin, size_t end) {
    const binning *job = argument;
    const histogram_table *kernels = histogram_kernels(job->context);
    void *totals = job->totals[begin / job->part_size];
    for (size_t first = begin; first < end && !td_is_cancelled(job->context); first += HISTOGRAM_BLOCK) {
        histogram_items items = items_of(job->x, first, TD_MIN(HISTOGRAM_BLOCK, end - first));
        if (job->weights) {
            kernels->weigh(items, job->weights + first, totals);
        } else {
            kernels->count(items, job->bins, totals);
        }
    }
}

static void join_counts(void *argument, size_t begin, size_t end) {
    const binning *job = argument;
    for (size_t part = 1; part < job->parts; part++) {
        for (size_t bin = begin; bin < end; bin++) {
            ((int64_t *)job->totals[0])[bin] += ((const int64_t *)job->totals[part])[bin];
        }
    }
}

// Which of two NaNs an addition keeps depends on the compiler, so every NaN becomes the same one.
static void join_sums(void *argument, size_t begin, size_t end) {
    const binning *job = argument;
    for (size_t bin = begin; bin < end; bin++) {
        double sum = 0;
        for (size_t part = 0; part < job->parts; part++) {
            sum += ((const double *)job->totals[part])[bin];
        }
        ((double *)job->totals[0])[bin] = isnan(sum) ? (double)NAN : sum;
    }
}

static bool fill_bins(td_context *context, binning *job, const td_tensor *y) {
    size_t count = job->x->count;
    size_t worthwhile = TD_MIN(count / HISTOGRAM_BLOCK, count / ELEMENTS_PER_BIN / job->bins);
    job->parts = TD_MAX(TD_MIN(worthwhile, MOST_PARTS), 1);
    job->part_size = td_piece_count(count, job->parts);
    job->totals[0] = y->data;
    for (size_t part = 1; part < job->parts; part++) {
        td_tensor totals;
        if (!td_tensor_filled(context, y->dtype, 1, (int64_t[]){(int64_t)job->bins}, 0, &totals)) {
            return false;
        }
        job->totals[part] = totals.data;
    }
    return td_parallel(context, count, job->part_size, fill_part, job) && td_keep_going(context) &&
           td_parallel(context, job->bins, HISTOGRAM_BLOCK, job->weights ? join_sums : join_counts, job);
}

static bool read_weights(td_context *context, const td_tensor *given, binning *job) {
    const td_tensor *x = job->x;
    bool both_lone = x->count == 1 && given->count == 1 && x->rank + given->rank == 1;
    if (!both_lone &&
        (given->rank != x->rank || memcmp(given->shape, x->shape, (size_t)x->rank * sizeof *x->shape) != 0)) {
        return td_invalid(context, "`weights` has shape %s but must have that of `x`, %s",
                          td_tensor_shape_text(given).text, td_tensor_shape_text(x).text);
    }
    td_tensor weights;
    if (!td_tensor_convert_untyped(context, "`weights`", given, TD_FLOAT64, &weights)) {
        return false;
    }
    job->weights = weights.data;
    return true;
}

static bool run(td_context *context, const td_node *node, td_tensor *y) {
    const td_argument *weights = &node->arguments[WEIGHTS];
    int64_t minlength = node->arguments[MINLENGTH].integer;
    if (minlength < 0) {
        return td_invalid(context, "`minlength` is %" PRId64 " but must not be negative", minlength);
    }
    binning job = {.context = context, .x = &node->arguments[X].tensor, .largest_complement = SIZE_MAX};
    if ((weights->present && !read_weights(context, &weights->tensor, &job)) || !count_bins(context, &job)) {
        return false;
    }
    int64_t length = TD_MAX((int64_t)job.bins, minlength);
    return td_tensor_filled(context, weights->present ? TD_FLOAT64 : TD_INT64, 1, &length, 0, y) &&
           (job.bins == 0 || fill_bins(context, &job, y));
}

const td_op td_op_bincount = {
    .name = "bincount",
    .summary = "How often each integer from 0 up occurs, or the sum of its weights.",
    .parameters = TD_PARAMETERS(
        TD_PARAMETER("x", TD_TENSOR, "Integers in any shape, none negative.", .dtypes = TD_WHOLE),
        TD_PARAMETER("weights", TD_TENSOR, "A number for each element of x, in its shape.", .optional = true),
        TD_PARAMETER("minlength", TD_INTEGER, "The least number of bins.", .fallback = "0")),
    .results = TD_Y("A bin for each integer up to the largest: int64, or float64 with weights.",
                    .dtypes = TD_SET(TD_INT64) | TD_SET(TD_FLOAT64)),
    .example_request = "{\"x\":[[0,3],[3,1]]}",
    .example_reply = "{\"y\":{\"dtype\":\"int64\",\"shape\":[4],\"data\":[1,1,0,2]}}",
    .run = run,
};
