#include "ops/kernels/map_loops.h"
#include "ops/kernels/select.h"

#define X(suffix, type)                                                                                      \
    MAP_LOOP(add_##suffix, 2, type, type, type, a + b)                                                       \
    MAP_LOOP(sub_##suffix, 2, type, type, type, a - b)                                                       \
    MAP_LOOP(mul_##suffix, 2, type, type, type, 1U * a * b)
MAP_UNSIGNED(X)
#undef X

// Vectors divide only floats. These quotients never round across an integer.
#define SHORT_DIVISION(suffix, type)                                                                         \
    MAP_LOOP(div_##suffix, 2, type, type, type, (int32_t)((float)a / (float)b))
SHORT_DIVISION(i8, int8_t)
SHORT_DIVISION(u8, uint8_t)
SHORT_DIVISION(i16, int16_t)
SHORT_DIVISION(u16, uint16_t)
MAP_LOOP(div_u32, 2, uint32_t, uint32_t, uint32_t, a / b)
MAP_LOOP(div_u64, 2, uint64_t, uint64_t, uint64_t, a / b)
MAP_LOOP(div_i32, 2, uint32_t, int32_t, int32_t, b == -1 ? -(uint32_t)a : (uint32_t)(a / b))
MAP_LOOP(div_i64, 2, uint64_t, int64_t, int64_t, b == -1 ? -(uint64_t)a : (uint64_t)(a / b))

// Of two NaNs the CPU keeps the first, and a compiler may swap the operands of + and *. So the choice is made
// here.
#define FLOAT_LOOPS(suffix, type)                                                                            \
    MAP_LOOP(add_##suffix, 2, type, type, type, td_select_##type(a != a, a, a + b))                          \
    MAP_LOOP(mul_##suffix, 2, type, type, type, td_select_##type(a != a, a, (a) * (b)))                      \
    MAP_LOOP(sub_##suffix, 2, type, type, type, a - b)                                                       \
    MAP_LOOP(div_##suffix, 2, type, type, type, a / b)
FLOAT_LOOPS(f32, float)
FLOAT_LOOPS(f64, double)

// float32 has over twice the digits of a half, so rounding twice gives what rounding once would.
MAP_HALVES(add, 2, true)
MAP_HALVES(sub, 2, true)
MAP_HALVES(mul, 2, true)
MAP_HALVES(div, 2, true)

const arithmetic_table TD_KERNELS(arithmetic_kernels) = {
    .add = {MAP_NUMBER_ENTRIES(add, u)},
    .sub = {MAP_NUMBER_ENTRIES(sub, u)},
    .mul = {MAP_NUMBER_ENTRIES(mul, u)},
    .div = {MAP_NUMBER_ENTRIES(div, i)},
};
