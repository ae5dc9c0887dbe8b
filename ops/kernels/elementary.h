// SLEEF's elementary functions on the widest vectors of this build, such as td_exp_floats and td_log_doubles.
// These are its "cinz" variants, which fuse no multiply with an add and give the same bits on every CPU.
#ifndef OPS_KERNELS_ELEMENTARY_H
#define OPS_KERNELS_ELEMENTARY_H

#include "ops/kernels/map_loops.h"

#include <math.h>
#include <sleef.h>

// `ulps` is SLEEF's name for a function's largest error, in tenths of an ulp.
#if defined(TD_AVX512)
#define SLEEF_FOR_floats(name, ulps) Sleef_cinz_##name##f16_##ulps##avx512fnofma
#define SLEEF_FOR_doubles(name, ulps) Sleef_cinz_##name##d8_##ulps##avx512fnofma
#elif defined(TD_AVX2)
#define SLEEF_FOR_floats(name, ulps) Sleef_cinz_##name##f8_##ulps##avx
#define SLEEF_FOR_doubles(name, ulps) Sleef_cinz_##name##d4_##ulps##avx
#elif defined(__x86_64__)
#define SLEEF_FOR_floats(name, ulps) Sleef_cinz_##name##f4_##ulps##sse2
#define SLEEF_FOR_doubles(name, ulps) Sleef_cinz_##name##d2_##ulps##sse2
#else
#define SLEEF_FOR_floats(name, ulps) Sleef_cinz_##name##f4_##ulps##advsimdnofma
#define SLEEF_FOR_doubles(name, ulps) Sleef_cinz_##name##d2_##ulps##advsimdnofma
#endif

// td_choose_* is `mask ? a : b` in each lane, where the mask comes from a comparison.
// td_plain_nans_* gives every NaN the same bits, since SLEEF promises nothing about those.
#define ELEMENTARY_HELPERS(vectors, type)                                                                    \
    typedef __typeof__((map_##vectors){0} < 0) td_mask_of_##vectors;                                         \
    TD_INLINE map_##vectors td_choose_##vectors(td_mask_of_##vectors mask, map_##vectors a,                  \
                                                map_##vectors b) {                                           \
        return (map_##vectors)((mask & (td_mask_of_##vectors)a) | (~mask & (td_mask_of_##vectors)b));        \
    }                                                                                                        \
    TD_INLINE map_##vectors td_abs_##vectors(map_##vectors a) {                                              \
        return (map_##vectors)((td_mask_of_##vectors)a & ~(td_mask_of_##vectors) - (map_##vectors){0});      \
    }                                                                                                        \
    TD_INLINE map_##vectors td_plain_nans_##vectors(map_##vectors a) {                                       \
        return td_choose_##vectors(a != a, (map_##vectors){0} + (type)NAN, a);                               \
    }
ELEMENTARY_HELPERS(floats, float)
ELEMENTARY_HELPERS(doubles, double)

#define ELEMENTARY_FOR(vectors, name, ulps)                                                                  \
    TD_INLINE map_##vectors td_##name##_##vectors(map_##vectors a) {                                         \
        return td_plain_nans_##vectors(SLEEF_FOR_##vectors(name, ulps)(a));                                  \
    }
// For floats, 3.5 ulp is several times as fast as 1.
#define ELEMENTARY(name, float_ulps)                                                                         \
    ELEMENTARY_FOR(floats, name, float_ulps) ELEMENTARY_FOR(doubles, name, u10)

ELEMENTARY(exp, u10)
ELEMENTARY(log, u10)
ELEMENTARY(sin, u35)
ELEMENTARY(cos, u35)
ELEMENTARY(tan, u35)
ELEMENTARY(asin, u35)
ELEMENTARY(acos, u35)
ELEMENTARY(atan, u35)
ELEMENTARY_FOR(doubles, tanh, u10)
ELEMENTARY_FOR(doubles, erf, u10)

// The same bits for one number.
static inline double td_exp(double a) {
    return td_exp_doubles((map_doubles){a})[0];
}

static inline double td_log(double a) {
    return td_log_doubles((map_doubles){a})[0];
}

#endif
