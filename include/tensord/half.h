// float16 and bfloat16, kept as their bits. Narrowing rounds to nearest, ties to even.
#ifndef TENSORD_HALF_H
#define TENSORD_HALF_H

#include <stdint.h>
#include <string.h>

static inline uint32_t td_float_bits(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline float td_bits_float(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline float td_bfloat16_to_float(uint16_t half) {
    return td_bits_float((uint32_t)half << 16);
}

static inline uint16_t td_float_to_bfloat16(float value) {
    uint32_t bits = td_float_bits(value);
    if ((bits & 0x7FFFFFFFU) > 0x7F800000U) {
        return (uint16_t)(bits >> 16 | 0x40U);
    }
    return (uint16_t)((bits + 0x7FFFU + (bits >> 16 & 1U)) >> 16);
}

static inline float td_float16_to_float(uint16_t half) {
    uint32_t sign = (uint32_t)(half & 0x8000U) << 16;
    uint32_t magnitude = half & 0x7FFFU;
    if (magnitude < 0x400U) {
        return td_bits_float(sign | td_float_bits((float)magnitude * 0x1p-24F));
    }
    uint32_t rebias = magnitude >= 0x7C00U ? 224U << 23 : 112U << 23;
    return td_bits_float(sign | ((magnitude << 13) + rebias));
}

static inline uint16_t td_float_to_float16(float value) {
    uint32_t sign = td_float_bits(value) >> 16 & 0x8000U;
    uint32_t magnitude = td_float_bits(value) & 0x7FFFFFFFU;
    if (magnitude > 0x7F800000U) {
        return (uint16_t)(sign | 0x7E00U | (magnitude >> 13 & 0x3FFU));
    }
    if (magnitude >= 0x477FF000U) { // 65520 and up round to infinity
        return (uint16_t)(sign | 0x7C00U);
    }
    if (magnitude < 0x38800000U) { // Subnormal: floats near 0.5 are 2^-24 apart, so the addition rounds.
        return (uint16_t)(sign | (td_float_bits(td_bits_float(magnitude) + 0.5F) - 0x3F000000U));
    }
    return (uint16_t)(sign | (magnitude - (112U << 23) + 0xFFFU + (magnitude >> 13 & 1U)) >> 13);
}

// Rounds to odd. Narrowing the result to 16 bits then equals narrowing the double directly.
static inline float td_double_to_odd_float(double value) {
    float nearest = (float)value;
    uint32_t bits = td_float_bits(nearest);
    if (!((double)nearest < value || (double)nearest > value) || (bits & 1U)) {
        return nearest;
    }
    return td_bits_float(((double)nearest > value) == (value > 0) ? bits - 1 : bits + 1);
}

static inline uint16_t td_double_to_float16(double value) {
    return td_float_to_float16(td_double_to_odd_float(value));
}

static inline uint16_t td_double_to_bfloat16(double value) {
    return td_float_to_bfloat16(td_double_to_odd_float(value));
}

#endif
