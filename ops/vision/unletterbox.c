#include "ops/core/descriptor.h"
#include "ops/vision/boxes.h"

#include <math.h>

enum { X, IMAGE_SIZE, SIZE };

// Each pair is for y and then for x.
typedef struct {
    double photo[2], scaled[2], margin[2];
} placement;

static void restore(const void *rule, int axis, double pair[2]) {
    const placement *place = rule;
    int side = 1 - axis;
    for (int i = 0; i < 2; i++) {
        double at = (pair[i] - place->margin[side]) * place->photo[side] / place->scaled[side];
        pair[i] = at < 0 ? 0 : at > place->photo[side] ? place->photo[side] : at;
    }
}

static bool read_sides(td_context *context, const char *name, const td_argument *sizes, bool may_be_square,
                       double sides[2]) {
    bool is_square = may_be_square && sizes->length == 1;
    if ((sizes->length != 2 && !is_square) || sizes->list[0] < 1 || sizes->list[!is_square] < 1) {
        return td_invalid(context, "`%s` is %s but must be %sone height and one width, each at least 1", name,
                          td_list_text(sizes->length, sizes->list).text,
                          may_be_square ? "one side, or " : "");
    }
    sides[0] = (double)sizes->list[0];
    sides[1] = (double)sizes->list[!is_square];
    return true;
}

static bool run(td_context *context, const td_node *node, td_tensor *y) {
    placement place;
    double frame[2] = {640, 640};
    if (!read_sides(context, "image_size", &node->arguments[IMAGE_SIZE], false, place.photo) ||
        (node->arguments[SIZE].present &&
         !read_sides(context, "size", &node->arguments[SIZE], true, frame))) {
        return false;
    }
    double scale = fmin(frame[0] / place.photo[0], frame[1] / place.photo[1]);
    for (int side = 0; side < 2; side++) {
        place.scaled[side] = fmax(1, nearbyint(place.photo[side] * scale));
        place.margin[side] = floor((frame[side] - place.scaled[side]) / 2);
    }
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
