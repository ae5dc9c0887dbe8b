#include "ops/image/letterbox.h"
#include "ops/core/descriptor.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define DEFAULT_SIDE 640

enum { X, SIZE, FILL };

// Ultralytics rounds a side's tie to even, and puts the odd pixel of a margin after the image.
image_layout letterbox_lay_out(const td_argument *frame, image_size size) {
    image_layout layout = {.frame = {{DEFAULT_SIDE, DEFAULT_SIDE}}};
    if (frame->present) {
        layout.frame = image_listed_size(frame);
    }
    double scale = fmin((double)layout.frame.sides[0] / (double)size.sides[0],
                        (double)layout.frame.sides[1] / (double)size.sides[1]);
    for (int side = 0; side < 2; side++) {
        layout.resized.sides[side] = (int64_t)fmax(rint((double)size.sides[side] * scale), 1);
        layout.corner[side] = (layout.frame.sides[side] - layout.resized.sides[side]) / 2;
    }
    return layout;
}

static bool list_sizes(td_context *context, const image_list *images, td_tensor *sizes) {
    int64_t shape[] = {(int64_t)images->count, 2};
    if (!td_tensor_new(context, TD_INT64, 1 + images->is_batch, shape + !images->is_batch, sizes)) {
        return false;
    }
    for (size_t i = 0; i < images->count; i++) {
        image_size size = image_upright_size(images, i);
        memcpy((int64_t *)sizes->data + 2 * i, size.sides, sizeof size.sides);
    }
    return true;
}

static bool run(td_context *context, const td_node *node, td_tensor *results) {
    const td_argument *arguments = node->arguments;
    int64_t fill = arguments[FILL].integer;
    if (fill < 0 || fill > UINT8_MAX) {
        return td_invalid(context, "`fill` is %" PRId64 " but must be from 0 to 255", fill);
    }
    image_framing framing = {
        .method = {IMAGE_BILINEAR, IMAGE_LIKE_OPENCV},
        .fill = (uint8_t)fill,
        .lay_out = letterbox_lay_out,
        .arguments = &arguments[SIZE],
    };
    image_list images;
    return (!arguments[SIZE].present || image_check_sides(context, "size", &arguments[SIZE])) &&
           image_list_read(context, &arguments[X], false, &images) &&
           image_resize_into_frames(context, &images, &framing, &results[0]) &&
           list_sizes(context, &images, &results[1]);
}

const td_op td_op_letterbox = {
    .name = "letterbox",
    .summary = "Scales images to fit a frame and pads them to its size, as Ultralytics' centred LetterBox.",
    .parameters = TD_PARAMETERS(
        IMAGES_PARAMETER,
        TD_PARAMETER("size", TD_LIST, "The frame, as one number or [height,width].", .fallback = "640"),
        TD_PARAMETER("fill", TD_INTEGER, "The value of the padding, from 0 to 255.", .fallback = "114")),
    .results = TD_RESULTS(
        TD_RESULT("y", "The pixels. Files give RGB, and several images a leading axis.",
                  .dtypes = TD_SET(TD_UINT8)),
        TD_RESULT("image_size", "The height and width before, as [2] or [N,2].", .dtypes = TD_SET(TD_INT64))),
    .example_request = "{\"x\":[[10,20,30]],\"size\":3}",
    .example_reply =
        "{\"y\":{\"dtype\":\"uint8\",\"shape\":[3,3],\"data\":[[114,114,114],[10,20,30],[114,114,114]]},"
        "\"image_size\":{\"dtype\":\"int64\",\"shape\":[2],\"data\":[1,3]}}",
    .run = run,
};
