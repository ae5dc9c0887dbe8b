// Integers that are ordered as floats are, and that the compiler may compare in any order. NaNs lie at both
// ends, so a turn wraps those of one end around to the end that wins.
#ifndef OPS_KERNELS_FOLD_KEYS_H
#define OPS_KERNELS_FOLD_KEYS_H

#include "ops/kernels/dispatch.h"
#include "tensord/half.h"

TD_INLINE uint32_t flip_negative(uint32_t bits) {
    return bits ^ (uint32_t)((int32_t)bits >> 31) >> 1;
}

TD_INLINE uint32_t key_turn(bool largest) {
    const uint32_t nans = 0x7FFFFF;
    return largest ? -nans : nans;
}

TD_INLINE int32_t key_of_float(float value, bool largest) {
    return (int32_t)(flip_negative(td_float_bits(value)) + key_turn(largest));
}

TD_INLINE float float_of_key(int32_t key, bool largest) {
    return td_bits_float(flip_negative((uint32_t)key - key_turn(largest)));
}

TD_INLINE int32_t best_key(int32_t best, const float *x, size_t length, bool largest) {
    for (size_t i = 0; i < length; i++) {
        int32_t key = key_of_float(x[i], largest);
        best = largest ? TD_MAX(best, key) : TD_MIN(best, key);
    }
    return best;
}

#endif
