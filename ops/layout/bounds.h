// The ends of a range, as ONNX reads them.
#ifndef OPS_LAYOUT_BOUNDS_H
#define OPS_LAYOUT_BOUNDS_H

#include "tensord/context.h"

// A negative bound counts back from `size`, and one that still lies outside [low, high] is clamped.
static inline int64_t td_clamp_bound(int64_t given, int64_t size, int64_t low, int64_t high) {
    int64_t bound = given < 0 ? given + size : given;
    return TD_MIN(TD_MAX(bound, low), high);
}

#endif
