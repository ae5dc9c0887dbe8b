#include "ops/core/axes.h"
#include "ops/core/descriptor.h"
#include "ops/layout/strided.h"

#include <inttypes.h>
#include <stdio.h>

enum { X, SPLIT, AXIS, NUM_OUTPUTS };

// While a graph is built, an argument that comes at run time is present but has no value yet.
static bool is_known(const td_argument *argument) {
    return argument->present && td_value_is_filled(argument->value);
}

static bool name_results(td_context *context, const td_argument *arguments, td_values *names) {
    bool by_sizes = is_known(&arguments[SPLIT]);
    if (!by_sizes && !is_known(&arguments[NUM_OUTPUTS])) {
        bool comes_later = arguments[SPLIT].present || arguments[NUM_OUTPUTS].present;
        return td_invalid(context, "`split` or `num_outputs` must be %s, to tell the number of parts",
                          comes_later ? "a constant" : "given");
    }
    int64_t parts = by_sizes ? arguments[SPLIT].length : arguments[NUM_OUTPUTS].integer;
    if (parts < 1 || parts > TD_MAX_VALUES) {
        return td_invalid(context, "`%s` asks for %" PRId64 " parts, but there must be 1 to %d",
                          by_sizes ? "split" : "num_outputs", parts, TD_MAX_VALUES);
    }
    char(*texts)[sizeof "y65535"] = td_allocate(context, (size_t)parts, sizeof *texts);
    if (!texts) {
        return false;
    }
    td_retain(td_buffer_of(texts)); // The names are needed until the job ends.
    for (int64_t part = 0; part < parts; part++) {
        (void)snprintf(texts[part], sizeof *texts, "y%d", (uint16_t)part);
        if (!td_values_add(context, names, texts[part])) {
            return false;
        }
    }
    return true;
}

static bool check_part_count(td_context *context, const td_argument *arguments, int64_t parts) {
    if (arguments[NUM_OUTPUTS].present && arguments[NUM_OUTPUTS].integer != parts) {
        return td_invalid(context, "`num_outputs` is %" PRId64 " but the number of parts is %" PRId64,
                          arguments[NUM_OUTPUTS].integer, parts);
    }
    if (arguments[SPLIT].present && arguments[SPLIT].length != parts) {
        return td_invalid(context, "`split` has length %d but the number of parts is %" PRId64,
                          arguments[SPLIT].length, parts);
    }
    return true;
}

static bool check_sizes(td_context *context, const td_argument *sizes, const td_tensor *x, int axis) {
    __int128 sum = 0;
    for (int i = 0; i < sizes->length; i++) {
        if (sizes->list[i] < 0) {
            return td_invalid(context, "`split`[%d] is %" PRId64 " but must not be negative", i,
                              sizes->list[i]);
        }
        sum += sizes->list[i];
    }
    return !sizes->present || sum == x->shape[axis] ||
           td_invalid(context, "`split` %s must add up to %" PRId64 ", the size of axis %d of `x` %s",
                      td_list_text(sizes->length, sizes->list).text, x->shape[axis], axis,
                      td_tensor_shape_text(x).text);
}

static bool take_part(td_context *context, const td_tensor *x, int axis, int64_t start, int64_t size,
                      td_tensor *y) {
    *y = *x;
    y->shape[axis] = size;
    if (!td_tensor_describe(context, x->dtype, x->rank, y->shape, y)) {
        return false;
    }
    if (y->count == 0 || y->count == x->count) {
        return true;
    }
    td_around around = td_around_axis(x, axis);
    size_t width = td_dtype_size(x->dtype);
    char *first = (char *)x->data + (size_t)start * around.inner * width;
    if (around.outer == 1) {
        y->data = first;
        return true;
    }
    int64_t row = size * (int64_t)around.inner, whole_row = (int64_t)(around.length * around.inner);
    return td_tensor_new(context, x->dtype, x->rank, y->shape, y) &&
           td_strided_copy(context,
                           &(td_strided){.width = width,
                                         .to = y->data,
                                         .from = first,
                                         .rank = 2,
                                         .axes = {{(int64_t)around.outer, row, whole_row}, {row, 1, 1}}});
}

static bool run(td_context *context, const td_node *node, td_tensor *results) {
    const td_tensor *x = &node->arguments[X].tensor;
    const td_argument *sizes = &node->arguments[SPLIT];
    int axis;
    if (!td_axis_resolve(context, "axis", node->arguments[AXIS].integer, x->rank, &axis) ||
        !check_part_count(context, node->arguments, (int64_t)node->result_count) ||
        !check_sizes(context, sizes, x, axis)) {
        return false;
    }
    int64_t equal_size = (int64_t)td_piece_count((size_t)x->shape[axis], node->result_count), start = 0;
    for (size_t part = 0; part < node->result_count; part++) {
        int64_t size = sizes->present ? sizes->list[part] : TD_MIN(equal_size, x->shape[axis] - start);
        if (!take_part(context, x, axis, start, size, &results[part])) {
            return false;
        }
        start += size;
    }
    return true;
}

const td_op td_op_split = {
    .name = "split",
    .summary = "Cuts a tensor into parts along an axis, by their sizes or by their number.",
    .parameters = TD_PARAMETERS(
        TD_PARAMETER("x", TD_TENSOR, "A tensor with at least one axis.", .dtypes = TD_ALL_DTYPES),
        TD_PARAMETER("split", TD_LIST, "The size of each part. They add up to the size of the axis.",
                     .optional = true, .is_long = true),
        TD_PARAMETER("axis", TD_INTEGER, "The axis to cut.", .fallback = "0"),
        TD_PARAMETER("num_outputs", TD_INTEGER,
                     "The number of parts. Without split they are equal, or smaller at the end.",
                     .optional = true)),
    .results = TD_RESULTS(TD_RESULT("y0", "The parts, as y0, y1 and so on.")),
    .flags = TD_MOVES | TD_READS_IN_PLACE,
    .example_request = "{\"x\":[1,2,3],\"split\":[1,2]}",
    .example_reply = "{\"y0\":{\"dtype\":\"int64\",\"shape\":[1],\"data\":[1]},"
                     "\"y1\":{\"dtype\":\"int64\",\"shape\":[2],\"data\":[2,3]}}",
    .run = run,
    .name_results = name_results,
};
