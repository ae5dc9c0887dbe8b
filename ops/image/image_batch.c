#include "ops/core/descriptor.h"
#include "ops/image/images.h"

static bool run(td_context *context, const td_node *node, td_tensor *y) {
    return image_pixels_read(context, &node->arguments[0], y);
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
