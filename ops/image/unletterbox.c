#include "ops/core/descriptor.h"
#include "ops/image/letterbox.h"
#include "ops/vision/boxes.h"

enum { X, IMAGE_SIZE, SIZE };

typedef struct {
    image_size photo;
    image_layout layout;
} placement;

static void restore(const void *rule, int axis, double pair[2]) {
    const placement *place = rule;
    int side = 1 - axis;
    double length = (double)place->photo.sides[side];
    for (int i = 0; i < 2; i++) {
        double at = (pair[i] - (double)place->layout.corner[side]) * length /
                    (double)place->layout.resized.sides[side];
        pair[i] = at < 0 ? 0 : at > length ? length : at;
    }
}

static bool run(td_context *context, const td_node *node, td_tensor *y) {
    const td_argument *photo = &node->arguments[IMAGE_SIZE], *frame = &node->arguments[SIZE];
    if (photo->length != 2) {
        return td_invalid(context, "`image_size` is %s but must be [height,width]",
                          td_list_text(photo->length, photo->list).text);
    }
    if (!image_check_sides(context, "image_size", photo) ||
        (frame->present && !image_check_sides(context, "size", frame))) {
        return false;
    }
    placement place = {image_listed_size(photo), letterbox_lay_out(frame, image_listed_size(photo))};
    return boxes_map(context, &node->arguments[X].tensor, restore, &place, y);
}

const td_op td_op_unletterbox = {
    .name = "unletterbox",
    .summary =
        "Takes boxes from a letterboxed image back to the photo's pixels, and clips them to the photo.",
    .parameters = TD_PARAMETERS(
        TD_PARAMETER("x", TD_TENSOR, "The boxes, [..., 4], as x1, y1, x2, y2.", .dtypes = TD_FLOATS),
        TD_PARAMETER("image_size", TD_LIST, "The photo's height and width, as letterbox gives them."),
        TD_PARAMETER("size", TD_LIST, "The size that letterbox was given.", .fallback = "640")),
    .results = TD_Y("The boxes in the photo, in x's shape and dtype."),
    .example_request = "{\"x\":[[32,160,700,320]],\"image_size\":[100,200]}",
    .example_reply = "{\"y\":{\"dtype\":\"float64\",\"shape\":[1,4],\"data\":[[10.0,0.0,200.0,50.0]]}}",
    .run = run,
};
