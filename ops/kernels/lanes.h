// The compiler's vector types at the width of this build, for loops that the vectoriser does not manage.
#ifndef OPS_KERNELS_LANES_H
#define OPS_KERNELS_LANES_H

#include "ops/kernels/dispatch.h"

#ifdef TD_AVX2
#define TD_VECTOR_BYTES 32
#else
#define TD_VECTOR_BYTES 16
#endif

#define TD_VECTOR(type) type __attribute__((vector_size(TD_VECTOR_BYTES)))
#define TD_LANES(type) (TD_VECTOR_BYTES / sizeof(type))

// `mask ? a : b` in each lane, where `mask` comes from comparing vectors.
#define TD_VECTOR_SELECT(mask, a, b)                                                                         \
    ((__typeof__(a))(((__typeof__(mask))(a) & (mask)) | ((__typeof__(mask))(b) & ~(mask))))

#endif
