#include "ops/kernels/scatter.h"

#include "ops/kernels/move.h"
#include "tensord/half.h"

#include <math.h>

// In rows.
#define AHEAD 16

// NOLINTBEGIN(bugprone-macro-parentheses)

// `combined` is an expression of the old element `a` and the update `b`, and `wrapped` of the new one `c`
// too.
#define SCATTER_CHECKED(name, type, combined, wrapped)                                                       \
    TD_INLINE bool name##_one(type *element, type b) {                                                       \
        type a = *element, c = (type)(combined);                                                             \
        (void)a;                                                                                             \
        *element = c;                                                                                        \
        return wrapped;                                                                                      \
    }                                                                                                        \
    static bool name(const scatter_rows *given) {                                                            \
        scatter_rows rows = *given;                                                                          \
        type *to = rows.to;                                                                                  \
        const type *from = rows.from;                                                                        \
        uint8_t any_wrapped = 0;                                                                             \
        for (size_t i = 0; i < rows.count; i++, from += rows.row_length) {                                   \
            td_will_write(to + rows.slots[TD_MIN(i + AHEAD, rows.count - 1)] * rows.row_length, 0);          \
            type *row = to + rows.slots[i] * rows.row_length;                                                \
            if (rows.columns == 1) {                                                                         \
                any_wrapped |= name##_one(row, *from);                                                       \
                continue;                                                                                    \
            }                                                                                                \
            TD_VECTOR_LOOP for (size_t at = 0; at < rows.columns; at++) {                                    \
                any_wrapped |= name##_one(row + at, from[at]);                                               \
            }                                                                                                \
        }                                                                                                    \
        return any_wrapped;                                                                                  \
    }

#define SCATTER(name, type, combined) SCATTER_CHECKED(name, type, combined, false)

// A sum has wrapped if it moved against the sign of the update.
#define ADD(name, type, unsigned_type)                                                                       \
    SCATTER_CHECKED(add_##name, type, (unsigned_type)a + (unsigned_type)b, (c > a) != (b > 0))               \
    static bool count_wraps_##name(const scatter_rows *rows) {                                               \
        bool any_wrapped = false;                                                                            \
        for (size_t i = 0; i < rows->count; i++) {                                                           \
            const type *from = (const type *)rows->from + i * rows->row_length;                              \
            size_t row = rows->slots[i] * rows->row_length;                                                  \
            for (size_t at = 0; at < rows->columns; at++) {                                                  \
                if (add_##name##_one((type *)rows->to + row + at, from[at])) {                               \
                    rows->wraps[row + at] += from[at] > 0 ? 1 : -1;                                          \
                    any_wrapped = true;                                                                      \
                }                                                                                            \
            }                                                                                                \
        }                                                                                                    \
        return any_wrapped;                                                                                  \
    }

// Signed integers wrap as unsigned ones do.
#define INTEGER(bits)                                                                                        \
    SCATTER(none_##bits, uint##bits##_t, b)                                                                  \
    ADD(u##bits, uint##bits##_t, uint##bits##_t)                                                             \
    ADD(i##bits, int##bits##_t, uint##bits##_t)                                                              \
    SCATTER(mul_##bits, uint##bits##_t, 1U * a * b)                                                          \
    SCATTER(min_u##bits, uint##bits##_t, TD_MIN(a, b))                                                       \
    SCATTER(max_u##bits, uint##bits##_t, TD_MAX(a, b))                                                       \
    SCATTER(min_i##bits, int##bits##_t, TD_MIN(a, b))                                                        \
    SCATTER(max_i##bits, int##bits##_t, TD_MAX(a, b))

// An old NaN stays as it is, since which of two NaNs an instruction keeps depends on the compiler.
#define FLOAT(name, type, widen, narrow)                                                                     \
    SCATTER(add_##name, type, isnan(widen(a)) ? a : narrow(widen(a) + widen(b)))                             \
    SCATTER(mul_##name, type, isnan(widen(a)) ? a : narrow(widen(a) * widen(b)))                             \
    SCATTER(min_##name, type, isnan(widen(a)) || widen(a) <= widen(b) ? a : b)                               \
    SCATTER(max_##name, type, isnan(widen(a)) || widen(a) >= widen(b) ? a : b)

// NOLINTEND(bugprone-macro-parentheses)

INTEGER(8)
INTEGER(16)
INTEGER(32)
INTEGER(64)
FLOAT(f16, uint16_t, td_float16_to_float, td_float_to_float16)
FLOAT(bf16, uint16_t, td_bfloat16_to_float, td_float_to_bfloat16)
FLOAT(f32, float, (float), (float))
FLOAT(f64, double, (double), (double))

#define INTEGER_ROW(sign, bits)                                                                              \
    { none_##bits, add_##sign##bits, mul_##bits, min_##sign##bits, max_##sign##bits }
#define FLOAT_ROW(name, bits)                                                                                \
    { none_##bits, add_##name, mul_##name, min_##name, max_##name }

TD_WRITTEN_FOR_DTYPES(13);

const scatter_table TD_KERNELS(scatter_kernels) = {
    .apply =
        {
            [TD_BOOL] = {none_8, max_u8, min_u8, min_u8, max_u8},
            [TD_INT8] = INTEGER_ROW(i, 8),
            [TD_INT16] = INTEGER_ROW(i, 16),
            [TD_INT32] = INTEGER_ROW(i, 32),
            [TD_INT64] = INTEGER_ROW(i, 64),
            [TD_UINT8] = INTEGER_ROW(u, 8),
            [TD_UINT16] = INTEGER_ROW(u, 16),
            [TD_UINT32] = INTEGER_ROW(u, 32),
            [TD_UINT64] = INTEGER_ROW(u, 64),
            [TD_FLOAT16] = FLOAT_ROW(f16, 16),
            [TD_BFLOAT16] = FLOAT_ROW(bf16, 16),
            [TD_FLOAT32] = FLOAT_ROW(f32, 32),
            [TD_FLOAT64] = FLOAT_ROW(f64, 64),
        },
    .count_wraps =
        {
            [TD_INT8] = count_wraps_i8,
            [TD_INT16] = count_wraps_i16,
            [TD_INT32] = count_wraps_i32,
            [TD_INT64] = count_wraps_i64,
            [TD_UINT8] = count_wraps_u8,
            [TD_UINT16] = count_wraps_u16,
            [TD_UINT32] = count_wraps_u32,
            [TD_UINT64] = count_wraps_u64,
        },
};
