#include "ops/kernels/map_loops.h"
#include "ops/kernels/select.h"

#define X(suffix, type) MAP_LOOP(equal_##suffix, 2, uint8_t, type, type, a == b)
MAP_UNSIGNED(X)
MAP_FLOATS(X)
#undef X

#define X(suffix, type)                                                                                      \
    MAP_LOOP(less_##suffix, 2, uint8_t, type, type, a < b)                                                   \
    MAP_LOOP(less_or_equal_##suffix, 2, uint8_t, type, type, a <= b)
MAP_UNSIGNED(X)
MAP_SIGNED(X)
MAP_FLOATS(X)
#undef X

#define X(suffix, type) MAP_LOOP(clip_##suffix, 3, type, type, type, TD_MIN(TD_MAX(a, b), c))
MAP_UNSIGNED(X)
MAP_SIGNED(X)
#undef X

// A NaN in any of the three gives NaN, as in NumPy.
#define X(suffix, type)                                                                                      \
    TD_INLINE type clamp_##suffix(type x, type low, type high) {                                             \
        type raised = td_select_##type((x < low) | (low != low), low, x);                                    \
        return td_select_##type((raised > high) | (high != high), high, raised);                             \
    }                                                                                                        \
    MAP_LOOP(clip_##suffix, 3, type, type, type, clamp_##suffix(a, b, c))
MAP_FLOATS(X)
#undef X

#define X(suffix, type) MAP_LOOP(where_##suffix, 3, type, uint8_t, type, c ^ ((b ^ c) & -(type)a))
MAP_UNSIGNED(X)
#undef X

MAP_LOOP(both, 2, uint8_t, uint8_t, uint8_t, (a & b))
MAP_LOOP(either, 2, uint8_t, uint8_t, uint8_t, a | b)
MAP_LOOP(negate, 1, uint8_t, uint8_t, uint8_t, a ^ 1)

MAP_HALVES(equal, 2, false)
MAP_HALVES(less, 2, false)
MAP_HALVES(less_or_equal, 2, false)
MAP_HALVES(clip, 3, true)

const logic_table TD_KERNELS(logic_kernels) = {
    .equal = {[TD_BOOL] = equal_u8, MAP_NUMBER_ENTRIES(equal, u)},
    .less = {MAP_NUMBER_ENTRIES(less, i)},
    .less_or_equal = {MAP_NUMBER_ENTRIES(less_or_equal, i)},
    .both = {[TD_BOOL] = both},
    .either = {[TD_BOOL] = either},
    .negate = {[TD_BOOL] = negate},
    .clip = {MAP_NUMBER_ENTRIES(clip, i)},
    .where = {[TD_BOOL] = where_u8,
              MAP_INTEGER_ENTRIES(where, u),
              [TD_FLOAT16] = where_u16,
              [TD_BFLOAT16] = where_u16,
              [TD_FLOAT32] = where_u32,
              [TD_FLOAT64] = where_u64},
};
