#include "ops/core/descriptor.h"
#include "ops/layout/blocks.h"

#include <inttypes.h>

enum { X, STRIDE };

static bool run(td_context *context, const td_node *node, td_tensor *results) {
    const td_tensor *x = &node->arguments[X].tensor;
    const int64_t *in = x->shape;
    int64_t s = node->arguments[STRIDE].integer;
    int64_t shape[TD_IMAGE_RANK];
    if (!td_blocks_to_depth(context, x, "stride", s, shape)) {
        return false;
    }
    if (in[TD_C] % s != 0 || in[TD_C] / s % s != 0) {
        return td_invalid(context,
                          "the square of `stride` %" PRId64 " does not divide C = %" PRId64
                          " of `x` %s, as Darknet's layer needs; space_to_depth takes any C",
                          s, in[TD_C], td_tensor_shape_text(x).text);
    }
    // Darknet reads x as [N, C / s^2, H, s, W, s] and puts the two axes of size s first.
    td_block_move move = {{in[TD_N], in[TD_C] / s / s, in[TD_H], s, in[TD_W], s}, {0, 3, 5, 1, 2, 4}};
    return td_blocks_move(context, x, &move, shape, results);
}

const td_op td_op_reorg = {
    .name = "reorg",
    .summary = "YOLOv2's passthrough layer, bit for bit as Darknet computes it. It is not space_to_depth.",
    .parameters = TD_PARAMETERS(
        TD_PARAMETER("x", TD_TENSOR, "A tensor of shape [N,C,H,W].", .dtypes = TD_ALL_DTYPES),
        TD_PARAMETER("stride", TD_INTEGER, "The stride s. It must divide H and W, and s*s must divide C.",
                     .fallback = "1")),
    .results = TD_Y("The same elements, in shape [N,C*s*s,H/s,W/s]."),
    .flags = TD_MOVES | TD_READS_IN_PLACE | TD_WRITES_IN_PLACE,
    .example_request =
        "{\"x\":{\"shape\":[1,4,4,4],\"data\":["
        "0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31,"
        "32,33,34,35,36,37,38,39,40,41,42,43,44,45,46,47,48,49,50,51,52,53,54,55,56,57,58,59,60,61,62,63"
        "]},\"stride\":2}",
    .example_reply = "{\"y\":{\"dtype\":\"int64\",\"shape\":[1,16,2,2],\"data\":[["
                     "[[0,2],[4,6]],[[16,18],[20,22]],[[32,34],[36,38]],[[48,50],[52,54]],"
                     "[[1,3],[5,7]],[[17,19],[21,23]],[[33,35],[37,39]],[[49,51],[53,55]],"
                     "[[8,10],[12,14]],[[24,26],[28,30]],[[40,42],[44,46]],[[56,58],[60,62]],"
                     "[[9,11],[13,15]],[[25,27],[29,31]],[[41,43],[45,47]],[[57,59],[61,63]]]]}}",
    .run = run,
};
