// One element of an array whose dtype is known only at run time. The caller has checked the dtype's kind, and
// a dtype of another kind aborts, so that it is never taken for a number.
#ifndef TENSORD_SCALAR_H
#define TENSORD_SCALAR_H

#include "tensord/dtype.h"
#include "tensord/half.h"

#include <stdlib.h>

#define TD_SCALAR_INLINE static inline __attribute__((always_inline))

// A float dtype needs td_NAME_to_double and td_double_to_NAME. half.h narrows to the 16-bit ones.
#define td_float16_to_double(half) ((double)td_float16_to_float(half))
#define td_bfloat16_to_double(half) ((double)td_bfloat16_to_float(half))
#define td_float32_to_double(value) ((double)(value))
#define td_float64_to_double(value) (value)
#define td_double_to_float32(value) ((float)(value))
#define td_double_to_float64(value) (value)

// For a dtype in TD_WHOLE.
TD_SCALAR_INLINE __int128 td_load_whole(td_dtype dtype, const void *data, size_t at) {
    switch (dtype) {
#define X(constant, name, type, ...)                                                                         \
    case constant:                                                                                           \
        return ((const type *)data)[at];
        TD_WHOLE_DTYPES(X)
#undef X
    default:
        abort();
    }
}

// For a dtype in TD_WHOLE. Gives false where the dtype cannot hold the value, which is then stored wrapped.
TD_SCALAR_INLINE bool td_store_whole(td_dtype dtype, void *data, size_t at, __int128 value) {
    switch (dtype) {
#define X(constant, name, type, least, greatest, ...)                                                        \
    case constant:                                                                                           \
        ((type *)data)[at] = (type)value;                                                                    \
        return value >= (least) && value <= (greatest);
        TD_WHOLE_DTYPES(X)
#undef X
    default:
        abort();
    }
}

// For a dtype in TD_FLOATS.
TD_SCALAR_INLINE double td_load_float(td_dtype dtype, const void *data, size_t at) {
    switch (dtype) {
#define X(constant, name, type, ...)                                                                         \
    case constant:                                                                                           \
        return td_##name##_to_double(((const type *)data)[at]);
        TD_FLOAT_DTYPES(X)
#undef X
    default:
        abort();
    }
}

// For a dtype in TD_FLOATS. The value is rounded once, to nearest.
TD_SCALAR_INLINE void td_store_float(td_dtype dtype, void *data, size_t at, double value) {
    switch (dtype) {
#define X(constant, name, type, ...)                                                                         \
    case constant:                                                                                           \
        ((type *)data)[at] = td_double_to_##name(value);                                                     \
        break;
        TD_FLOAT_DTYPES(X)
#undef X
    default:
        abort();
    }
}

#endif
