// Moving square blocks of an [N,C,H,W] tensor between space and depth. Errors call the block's side `name`.
#ifndef OPS_LAYOUT_BLOCKS_H
#define OPS_LAYOUT_BLOCKS_H

#include "tensord/tensor.h"

enum { TD_N, TD_C, TD_H, TD_W, TD_IMAGE_RANK };

// x read in a shape of rank 6, and the order of those axes in the result.
typedef struct {
    int64_t split[6];
    int order[6];
} td_block_move;

// Both check x and give the shape of the result: [N,C*s*s,H/s,W/s], and [N,C/(s*s),H*s,W*s].
TD_CHECKED bool td_blocks_to_depth(td_context *context, const td_tensor *x, const char *name, int64_t side,
                                   int64_t *shape);
TD_CHECKED bool td_blocks_to_space(td_context *context, const td_tensor *x, const char *name, int64_t side,
                                   int64_t *shape);

// A move that leaves the shape as it is has blocks of one element or none, and gives a view.
TD_CHECKED bool td_blocks_move(td_context *context, const td_tensor *x, const td_block_move *move,
                               const int64_t *shape, td_tensor *y);

#endif
