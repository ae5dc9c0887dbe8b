#include "ops/core/descriptor.h"
#include "ops/image/resize_frames.h"

enum { X, SIZE, FILTER, LIKE, CROP, DRAFT };

static const char *const filters[] = {"nearest", "bilinear", "bicubic", "lanczos", NULL};
static const char *const libraries[] = {"pillow", "opencv", NULL};

static image_size resized_size(const td_argument *wanted, image_size size) {
    if (wanted->length == 2) {
        return image_listed_size(wanted);
    }
    int64_t shorter = TD_MIN(size.sides[0], size.sides[1]);
    return (image_size){
        {wanted->list[0] * size.sides[0] / shorter, wanted->list[0] * size.sides[1] / shorter}};
}

// torchvision rounds half of an odd excess to even, and half of an odd shortfall down.
static int64_t centred_corner(int64_t resized, int64_t frame) {
    int64_t excess = resized - frame;
    return excess < 0 ? -excess / 2 : -(excess / 2 + (excess % 4 == 3));
}

static image_layout lay_out(const td_argument *arguments, image_size size) {
    image_layout layout = {.resized = resized_size(&arguments[SIZE], size)};
    layout.frame = arguments[CROP].present ? image_listed_size(&arguments[CROP]) : layout.resized;
    for (int side = 0; side < 2; side++) {
        layout.corner[side] = centred_corner(layout.resized.sides[side], layout.frame.sides[side]);
    }
    return layout;
}

static bool run(td_context *context, const td_node *node, td_tensor *y) {
    const td_argument *arguments = node->arguments;
    image_framing framing = {
        .method = {(image_filter)arguments[FILTER].integer, (image_library)arguments[LIKE].integer},
        .drafts = arguments[DRAFT].integer,
        .lay_out = lay_out,
        .arguments = arguments,
    };
    image_list images;
    return image_check_sides(context, "size", &arguments[SIZE]) &&
           (!arguments[CROP].present || image_check_sides(context, "crop", &arguments[CROP])) &&
           image_list_read(context, &arguments[X], false, &images) &&
           image_resize_into_frames(context, &images, &framing, y);
}

const td_op td_op_resize_image = {
    .name = "resize_image",
    .summary = "Resizes images as Pillow or OpenCV does, and may crop their centre.",
    .parameters = TD_PARAMETERS(
        IMAGES_PARAMETER,
        TD_PARAMETER("size", TD_LIST,
                     "[height,width], or one number for the shorter side, the longer being rounded down."),
        TD_PARAMETER("filter", TD_WORD, "How neighbouring pixels are weighted.", .words = filters,
                     .fallback = "\"bilinear\""),
        TD_PARAMETER("like", TD_WORD,
                     "pillow equals Pillow's resize, which smooths as it shrinks. opencv is within 1 of "
                     "cv2.resize, which does not.",
                     .words = libraries, .fallback = "\"pillow\""),
        TD_PARAMETER("crop", TD_LIST,
                     "One number or [height,width]: the centre to keep, as torchvision's CenterCrop. A "
                     "smaller image is padded with 0.",
                     .optional = true),
        TD_PARAMETER("draft", TD_BOOLEAN,
                     "Lets a JPEG be decoded at 1/2, 1/4 or 1/8 of its size, as Pillow's draft does.",
                     .fallback = "false")),
    .results =
        TD_Y("The pixels. Files give RGB, and several images a leading axis.", .dtypes = TD_SET(TD_UINT8)),
    .example_request = "{\"x\":[[0,0,0,255,0,0,0,0]],\"size\":[1,2]}",
    .example_reply = "{\"y\":{\"dtype\":\"uint8\",\"shape\":[1,2],\"data\":[[46,27]]}}",
    .run = run,
};
