// Choosing between two floats without a branch, so that the loop around the choice is vectorised.
#ifndef OPS_KERNELS_SELECT_H
#define OPS_KERNELS_SELECT_H

#include "ops/kernels/dispatch.h"
#include "tensord/half.h"

TD_INLINE uint64_t td_double_bits(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

TD_INLINE double td_bits_double(uint64_t bits) {
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

// `condition ? a : b` on the bits: gcc keeps a branch where either side may raise a floating-point flag.
TD_INLINE float td_select_float(bool condition, float a, float b) {
    uint32_t mask = -(uint32_t)condition;
    return td_bits_float((td_float_bits(a) & mask) | (td_float_bits(b) & ~mask));
}

TD_INLINE double td_select_double(bool condition, double a, double b) {
    uint64_t mask = -(uint64_t)condition;
    return td_bits_double((td_double_bits(a) & mask) | (td_double_bits(b) & ~mask));
}

#endif
