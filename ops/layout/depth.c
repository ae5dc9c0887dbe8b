// space_to_depth and depth_to_space.
#include "ops/core/descriptor.h"
#include "ops/layout/blocks.h"

enum { X, BLOCKSIZE, MODE };
enum { DCR, CRD };

static bool space_to_depth(td_context *context, const td_node *node, td_tensor *results) {
    const td_tensor *x = &node->arguments[X].tensor;
    int64_t b = node->arguments[BLOCKSIZE].integer, shape[TD_IMAGE_RANK];
    if (!td_blocks_to_depth(context, x, "blocksize", b, shape)) {
        return false;
    }
    td_block_move move = {{shape[TD_N], x->shape[TD_C], shape[TD_H], b, shape[TD_W], b}, {0, 3, 5, 1, 2, 4}};
    return td_blocks_move(context, x, &move, shape, results);
}

static bool depth_to_space(td_context *context, const td_node *node, td_tensor *results) {
    const td_tensor *x = &node->arguments[X].tensor;
    int64_t b = node->arguments[BLOCKSIZE].integer, shape[TD_IMAGE_RANK];
    if (!td_blocks_to_space(context, x, "blocksize", b, shape)) {
        return false;
    }
    const td_block_move moves[] = {
        [DCR] = {{shape[TD_N], b, b, shape[TD_C], x->shape[TD_H], x->shape[TD_W]}, {0, 3, 4, 1, 5, 2}},
        [CRD] = {{shape[TD_N], shape[TD_C], b, b, x->shape[TD_H], x->shape[TD_W]}, {0, 1, 4, 2, 5, 3}},
    };
    return td_blocks_move(context, x, &moves[node->arguments[MODE].integer], shape, results);
}

const td_op td_op_space_to_depth = {
    .name = "space_to_depth",
    .summary = "Moves each square block of pixels into the channels. It is not reorg.",
    .parameters = TD_PARAMETERS(
        TD_PARAMETER("x", TD_TENSOR, "A tensor of shape [N,C,H,W].", .dtypes = TD_ALL_DTYPES),
        TD_PARAMETER("blocksize", TD_INTEGER, "The side b of a block. It must divide H and W.")),
    .results = TD_Y("The same elements, in shape [N,C*b*b,H/b,W/b]."),
    .flags = TD_MOVES | TD_READS_IN_PLACE | TD_WRITES_IN_PLACE,
    .example_request = "{\"x\":[[[[1,2,3,4],[5,6,7,8]]]],\"blocksize\":2}",
    .example_reply =
        "{\"y\":{\"dtype\":\"int64\",\"shape\":[1,4,1,2],\"data\":[[[[1,3]],[[2,4]],[[5,7]],[[6,8]]]]}}",
    .run = space_to_depth,
};

const td_op td_op_depth_to_space = {
    .name = "depth_to_space",
    .summary = "Moves channels into square blocks of pixels.",
    .parameters = TD_PARAMETERS(
        TD_PARAMETER("x", TD_TENSOR, "A tensor of shape [N,C,H,W].", .dtypes = TD_ALL_DTYPES),
        TD_PARAMETER("blocksize", TD_INTEGER, "The side b of a block. b*b must divide C."),
        TD_PARAMETER("mode", TD_WORD, "DCR undoes space_to_depth, and CRD is PyTorch's pixel_shuffle.",
                     .fallback = "\"DCR\"", .words = (const char *const[]){"DCR", "CRD", NULL})),
    .results = TD_Y("The same elements, in shape [N,C/(b*b),H*b,W*b]."),
    .flags = TD_MOVES | TD_READS_IN_PLACE | TD_WRITES_IN_PLACE,
    .example_request = "{\"x\":[[[[1,3]],[[2,4]],[[5,7]],[[6,8]]]],\"blocksize\":2}",
    .example_reply = "{\"y\":{\"dtype\":\"int64\",\"shape\":[1,1,2,4],\"data\":[[[[1,2,3,4],[5,6,7,8]]]]}}",
    .run = depth_to_space,
};
