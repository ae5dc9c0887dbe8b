#include "ops/kernels/stencil.h"

#include "ops/kernels/lanes.h"
#include "ops/kernels/select.h"

#include <math.h>

// A coordinate this far outside has all its taps outside.
#define REACH 3
// Most grids move down an image, but at a slant, which the processor cannot foresee.
#define ROWS_AHEAD 3

// Each tap's weight as a polynomial in the coordinate's fraction, highest power first. The cubic ones are
// Keys' kernel with a = -0.75.
static const float POLYNOMIALS[][4][4] = {
    [GRID_NEAREST] = {{0, 0, 0, 1}},
    [GRID_LINEAR] = {{0, 0, -1, 1}, {0, 0, 1, 0}},
    [GRID_CUBIC] = {{-0.75F, 1.5F, -0.75F, 0},
                    {1.25F, -2.25F, 0, 1},
                    {-1.25F, 1.5F, 0.75F, 0},
                    {0.75F, -0.75F, 0, 0}},
};

// Reflects an index that is at most one axis and a few taps away. `repeat` is 1 if the outermost element
// appears in its own mirror image, and else 0.
TD_INLINE int32_t mirrored(int32_t index, int32_t last, int32_t repeat) {
    index = TD_MAX(index, -index - repeat);
    index = TD_MIN(index, 2 * last + repeat - index);
    return TD_MAX(index, -index - repeat);
}

// The address may lie beyond the tensor, so it is formed as a number.
TD_INLINE void prefetch_ahead(const void *from, size_t bytes) {
    __builtin_prefetch((const void *)((uintptr_t)from + bytes)); // NOLINT(performance-no-int-to-ptr)
}

#define REAL float
#define NAMED(name) name##_float
// Adding this and taking it away again rounds to a whole number.
#define ROUNDER 0x1.8p23F
#include "ops/kernels/stencil_loops.h"
#undef REAL
#undef NAMED
#undef ROUNDER

#define REAL double
#define NAMED(name) name##_double
#define ROUNDER 0x1.8p52
#include "ops/kernels/stencil_loops.h" // NOLINT(readability-duplicate-include)

const stencil_table TD_KERNELS(stencil_kernels) = {{locate_float, sum_float, max_float, pick_float},
                                                   {locate_double, sum_double, max_double, pick_double}};
