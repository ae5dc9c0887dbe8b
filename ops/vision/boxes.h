// For ops that change each box on its own, and its two axes apart.
#ifndef OPS_VISION_BOXES_H
#define OPS_VISION_BOXES_H

#include "tensord/op.h"

// `pair` is a box's two numbers for one axis: its first and third for axis 0, which is x.
typedef void box_map_fn(const void *rule, int axis, double pair[2]);

// `x` is the op's argument of that name, and holds floats. Each number of `y` is rounded once.
TD_CHECKED bool boxes_map(td_context *context, const td_tensor *x, box_map_fn *map, const void *rule,
                          td_tensor *y);

#endif
