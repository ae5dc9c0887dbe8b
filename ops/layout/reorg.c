#include "ops/layout/strided.h"
#include "tensord/op.h"

#include <inttypes.h>

enum { X, STRIDE };
enum { N, C, H, W, RANK };

static bool check(td_context *context, const td_tensor *x, int64_t stride) {
    if (x->rank != RANK) {
        return td_invalid(context, "x has shape %s but must have rank 4, as [N,C,H,W]",
                          td_tensor_shape_text(x).text);
    }
    if (stride < 1) {
        return td_invalid(context, "stride is %" PRId64 " but must be at least 1", stride);
    }
    for (int axis = H; axis <= W; axis++) {
        if (x->shape[axis] % stride != 0) {
            return td_invalid(context,
                              "stride %" PRId64 " does not divide %s = %" PRId64 " of x %s; pad or slice x",
                              stride, axis == H ? "H" : "W", x->shape[axis], td_tensor_shape_text(x).text);
        }
    }
    if (x->shape[C] % stride != 0 || x->shape[C] / stride % stride != 0) {
        return td_invalid(context,
                          "the square of stride %" PRId64 " does not divide C = %" PRId64
                          " of x %s, as Darknet's layer needs; space_to_depth takes any C",
                          stride, x->shape[C], td_tensor_shape_text(x).text);
    }
    return true;
}

static bool run(td_context *context, const td_argument *arguments, td_tensor *results) {
    const td_tensor *x = &arguments[X].tensor;
    int64_t s = arguments[STRIDE].integer;
    if (!check(context, x, s)) {
        return false;
    }
    if (s == 1) {
        results[0] = *x;
        return true;
    }
    int64_t shape[RANK] = {x->shape[N], 0, x->shape[H] / s, x->shape[W] / s};
    if (__builtin_mul_overflow(x->shape[C], s, &shape[C]) || __builtin_mul_overflow(shape[C], s, &shape[C])) {
        return td_invalid(context, "C = %" PRId64 " times the square of stride %" PRId64 " overflows 64 bits",
                          x->shape[C], s);
    }
    // Darknet reads x as [N, C / s^2, H, s, W, s] and puts the two axes of size s first.
    td_tensor split = *x;
    const int64_t split_shape[] = {x->shape[N], x->shape[C] / s / s, x->shape[H], s, x->shape[W], s};
    return td_tensor_describe(context, x->dtype, TD_COUNT(split_shape), split_shape, &split) &&
           td_tensor_permute(context, &split, (const int[]){0, 3, 5, 1, 2, 4}, results) &&
           td_tensor_describe(context, x->dtype, RANK, shape, results);
}

const td_op td_op_reorg = {
    .name = "reorg",
    .summary = "YOLOv2's passthrough layer, bit for bit as Darknet computes it. It is not space_to_depth.",
    .parameters =
        (const td_parameter[]){
            [X] = {.name = "x", .kind = TD_TENSOR, .summary = "A tensor of shape [N,C,H,W]."},
            [STRIDE] = {.name = "stride",
                        .kind = TD_INTEGER,
                        .fallback = "1",
                        .summary = "The stride s. It must divide H and W, and s*s must divide C."},
            {0},
        },
    .results = (const td_result[]){{"y", "The same elements, in shape [N,C*s*s,H/s,W/s]."}, {0}},
    .example_request =
        "{\"x\":{\"shape\":[1,4,2,2],\"data\":[0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15]},\"stride\":2}",
    .example_reply = "{\"y\":{\"dtype\":\"int64\",\"shape\":[1,16,1,1],\"data\":[[[[0]],[[2]],[[8]],[[10]],"
                     "[[1]],[[3]],[[9]],[[11]],[[4]],[[6]],[[12]],[[14]],[[5]],[[7]],[[13]],[[15]]]]}}",
    .run = run,
};
