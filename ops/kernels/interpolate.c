#include "ops/kernels/interpolate.h"

#include "ops/kernels/select.h"

#include <math.h>

// Calls an inline function with the number of taps and `adds` as constants in the common cases.
#define SPECIALISED(function, ...)                                                                           \
    if (taps->count == 2 && !taps->adds) {                                                                   \
        function(__VA_ARGS__, 2, false);                                                                     \
    } else if (taps->count == INTERPOLATE_TAPS && !taps->adds) {                                             \
        function(__VA_ARGS__, INTERPOLATE_TAPS, false);                                                      \
    } else if (taps->count == INTERPOLATE_TAPS) {                                                            \
        function(__VA_ARGS__, INTERPOLATE_TAPS, true);                                                       \
    } else {                                                                                                 \
        function(__VA_ARGS__, taps->count, taps->adds);                                                      \
    }

#define REAL float
#define NAMED(name) name##_float
#include "ops/kernels/interpolate_loops.h"
#undef REAL
#undef NAMED

#define REAL double
#define NAMED(name) name##_double
#include "ops/kernels/interpolate_loops.h" // NOLINT(readability-duplicate-include)

const interpolation_table TD_KERNELS(interpolation_kernels) = {{along_row_float, across_rows_float},
                                                               {along_row_double, across_rows_double}};
