#include "ops/core/descriptor.h"

#define MAX_CHANNELS 4
#define PIXEL_RULE "pixels are integers from 0 to 255"

static bool is_channel_count(int64_t size) {
    return size >= 1 && size <= MAX_CHANNELS;
}

static bool check_layout(td_context *context, const td_tensor *x) {
    bool has_channels = x->rank == 3 || x->rank == 4;
    if (x->rank == 2 || (has_channels && is_channel_count(x->shape[x->rank - 1]))) {
        return true;
    }
    bool channels_come_first = has_channels && is_channel_count(x->shape[x->rank - 3]);
    return td_invalid(
        context, "`x` has shape %s but must be [H,W], [H,W,C] or [N,H,W,C], with 1 to %d channels%s",
        td_tensor_shape_text(x).text, MAX_CHANNELS,
        channels_come_first ? "; its channels seem to come first, and transpose moves them" : "");
}

// Floats are refused whatever they hold, since a dark image cannot be told from one that is already scaled.
static bool read_pixels(td_context *context, const td_argument *x, td_tensor *pixels) {
    if (!td_value_is_untyped(x->value) && !td_dtype_in(x->tensor.dtype, TD_INTEGERS)) {
        return td_invalid(context,
                          "`x` is %s, but " PIXEL_RULE "; bring it to that range and cast it to uint8",
                          td_dtype_name(x->tensor.dtype));
    }
    bool converted = td_tensor_convert(context, "`x`", &x->tensor, TD_UINT8, pixels);
    if (!converted && context->error.code == TD_INVALID_ARGUMENT) {
        td_error_append(&context->error, "; " PIXEL_RULE);
    }
    return converted;
}

static bool run(td_context *context, const td_node *node, td_tensor *y) {
    const td_tensor *x = &node->arguments[0].tensor;
    if (!check_layout(context, x) || !read_pixels(context, &node->arguments[0], y)) {
        return false;
    }
    int64_t shape[] = {1, 1, 1, 1};
    for (int axis = 0; axis < x->rank; axis++) {
        shape[axis + (x->rank < 4)] = x->shape[axis];
    }
    return td_tensor_describe(context, TD_UINT8, 4, shape, y);
}

// Descriptions show these dtypes. The binder lets all numbers through, since its advice to cast would turn a
// scaled image black.
static const td_parameter integer_pixels = {.kind = TD_TENSOR, .dtypes = TD_INTEGERS};

const td_op td_op_image_batch = {
    .name = "image_batch",
    .summary = "Checks that a tensor holds pixels, and gives them as a batch of images.",
    .parameters = TD_PARAMETERS(TD_PARAMETER(
        "x", TD_TENSOR, "Integers from 0 to 255, as [H,W], [H,W,C] or [N,H,W,C] with 1 to 4 channels.",
        .feeds = &integer_pixels)),
    .results = TD_Y("uint8 [N,H,W,C], without a copy where x is uint8.", .dtypes = TD_SET(TD_UINT8)),
    .example_request = "{\"x\":[[0,255]]}",
    .example_reply = "{\"y\":{\"dtype\":\"uint8\",\"shape\":[1,1,2,1],\"data\":[[[[0],[255]]]]}}",
    .run = run,
};
