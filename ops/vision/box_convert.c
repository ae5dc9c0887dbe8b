#include "ops/core/descriptor.h"
#include "ops/vision/boxes.h"

enum { X, IN_FORMAT, OUT_FORMAT };
enum { CORNERS, CORNER_AND_SIZE, CENTRE_AND_SIZE };

static const char *const formats[] = {
    [CORNERS] = "xyxy", [CORNER_AND_SIZE] = "xywh", [CENTRE_AND_SIZE] = "cxcywh", NULL};

static void convert(const void *rule, int axis, double pair[2]) {
    (void)axis;
    const td_argument *arguments = rule;
    int64_t in = arguments[IN_FORMAT].integer, out = arguments[OUT_FORMAT].integer;
    double size = in == CORNERS ? pair[1] - pair[0] : pair[1];
    double low = in == CENTRE_AND_SIZE ? pair[0] - size / 2 : pair[0];
    double centre = in == CENTRE_AND_SIZE ? pair[0] : low + size / 2;
    double high = in == CORNERS ? pair[1] : pair[0] + (in == CENTRE_AND_SIZE ? size / 2 : size);
    pair[0] = out == CENTRE_AND_SIZE ? centre : low;
    pair[1] = out == CORNERS ? high : size;
}

static bool run(td_context *context, const td_node *node, td_tensor *y) {
    return boxes_map(context, &node->arguments[X].tensor, convert, node->arguments, y);
}

const td_op td_op_box_convert = {
    .name = "box_convert",
    .summary = "Writes boxes in another form, as torchvision's box_convert.",
    .parameters = TD_PARAMETERS(
        TD_PARAMETER("x", TD_TENSOR, "The boxes, [..., 4].", .dtypes = TD_FLOATS),
        TD_PARAMETER(
            "in_fmt", TD_WORD,
            "The form of x: two corners, the top left corner and the sizes, or the centre and the sizes.",
            .words = formats),
        TD_PARAMETER("out_fmt", TD_WORD, "The form of the result.", .words = formats)),
    .results = TD_Y("The same boxes, in x's shape and dtype."),
    .example_request = "{\"x\":[[5,5,4,2]],\"in_fmt\":\"cxcywh\",\"out_fmt\":\"xyxy\"}",
    .example_reply = "{\"y\":{\"dtype\":\"float64\",\"shape\":[1,4],\"data\":[[3.0,4.0,7.0,6.0]]}}",
    .run = run,
};
