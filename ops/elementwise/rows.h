// Makes a family of elementwise ops from a list of rows: their loops, their descriptors and the td_family.
// The file of a family is named *_ops.c, and is compiled once for each instruction set, as a kernel is.
//
//     ROW(name, arity, result, (loops, ...), prepare, the other fields of the td_op...)
//
// `arity` counts the operands, which a loop's expression sees as `a`, `b` and `c`. An op whose argument is a
// TD_TENSORS has arity 2, and folds them from the left. The expression also sees the first arguments that are
// not tensors, as the doubles `attributes.values[i]`.
// `result` is SAME for the operands' dtype, or MASK for bools.
// `loops` are one to three of the ON_ macros below, which must cover the dtypes that the op takes.
// `prepare` is a td_prepare_fn, or NULL.
#ifndef OPS_ELEMENTWISE_ROWS_H
#define OPS_ELEMENTWISE_ROWS_H

#include "ops/core/descriptor.h"
#include "ops/elementwise/elementwise.h"
#include "ops/kernels/map_loops.h"
#include "ops/kernels/select.h"

// Each stands for a macro that defines loops, one that lists them by dtype, and the expression.
#define ON_BOOLS(expression) (BOOL_LOOPS, BOOL_ENTRIES, expression)
#define ON_INTEGERS(expression) (INTEGER_LOOPS, INTEGER_ENTRIES, expression)
// For integers whose sign does not matter. The signed dtypes share the unsigned loops.
#define ON_WRAPPING(expression) (UNSIGNED_LOOPS, WRAPPING_ENTRIES, expression)
// The expression sees floats or doubles. Halves are computed as floats.
#define ON_FLOATS(expression) (FLOAT_LOOPS, FLOAT_ENTRIES, expression)
// The same, but it sees map_floats or map_doubles, for a library's vector functions. The result is SAME.
#define ON_VECTORS(expression) (VECTOR_LOOPS, FLOAT_ENTRIES, expression)
// For every dtype: `a` is a bool, and `b` and `c` are the elements' bits.
#define ON_MASKED_BITS(expression) (MASKED_LOOPS, BIT_ENTRIES, expression)
// The loops of an earlier row, which has ON_INTEGERS and ON_FLOATS.
#define ON_LOOPS_OF(row) (NOTHING, BORROWED_ENTRIES, row)
#define ON_NOTHING (NOTHING, NOTHING, 0)

// In ON_FLOATS: function_float or function_double, whichever suits the operands.
#define TYPED(function) _Generic(a, float : function##_float, double : function##_double)

// In ON_VECTORS: function_floats or function_doubles.
#define VECTORED(function) _Generic(a, map_floats : function##_floats, map_doubles : function##_doubles)

#define OPERAND(name, set, summary)                                                                          \
    TD_PARAMETER(name, TD_TENSOR, summary, .typing = TD_SHARED_DTYPE, .dtypes = (set))
#define TAKES_X(set, summary) .parameters = TD_PARAMETERS(OPERAND("x", set, summary))
#define TAKES_A_AND_B(set, a_summary, b_summary)                                                             \
    .parameters =                                                                                            \
        TD_PARAMETERS(OPERAND("a", set, a_summary),                                                          \
                      OPERAND("b", set, b_summary " It has the dtype of a, and the two shapes broadcast."))
#define GIVES(...) .results = TD_Y(__VA_ARGS__)
#define GIVES_MASK(summary) GIVES(summary, .dtypes = TD_SET(TD_BOOL))
#define EXAMPLE(request, dtype, shape, data)                                                                 \
    .example_request = (request),                                                                            \
    .example_reply = "{\"y\":{\"dtype\":\"" dtype "\",\"shape\":" shape ",\"data\":" data "}}"

// A family defines FAMILY_BUILDS as one of these. The second is for a file in the Makefile's AVX512_SOURCES.
#define UP_TO_AVX2(loops) loops##_portable, TD_SIMD_KERNELS(loops), TD_SIMD_KERNELS(loops)
#define UP_TO_AVX512(loops) loops##_portable, TD_SIMD_KERNELS(loops), TD_WIDEST_KERNELS(loops)

// The rest of this file is how a row is expanded.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types, names and lists.

#define TYPE_SAME(type) type
#define TYPE_MASK(type) uint8_t
#define NOTHING(...)

#define LOOP(name, type, arity, result, expression)                                                          \
    MAP_LOOP_WITH(map_attributes_in(from), name, arity, result(type), type, type, expression)
#define BOOL_LOOPS(name, ...) LOOP(name##_bool, uint8_t, __VA_ARGS__)
#define UNSIGNED_LOOPS(name, ...)                                                                            \
    LOOP(name##_u8, uint8_t, __VA_ARGS__)                                                                    \
    LOOP(name##_u16, uint16_t, __VA_ARGS__)                                                                  \
    LOOP(name##_u32, uint32_t, __VA_ARGS__)                                                                  \
    LOOP(name##_u64, uint64_t, __VA_ARGS__)
#define INTEGER_LOOPS(name, ...)                                                                             \
    UNSIGNED_LOOPS(name, __VA_ARGS__)                                                                        \
    LOOP(name##_i8, int8_t, __VA_ARGS__)                                                                     \
    LOOP(name##_i16, int16_t, __VA_ARGS__)                                                                   \
    LOOP(name##_i32, int32_t, __VA_ARGS__)                                                                   \
    LOOP(name##_i64, int64_t, __VA_ARGS__)
#define FLOAT_LOOPS(name, arity, result, expression)                                                         \
    LOOP(name##_f32, float, arity, result, expression)                                                       \
    LOOP(name##_f64, double, arity, result, expression)                                                      \
    MAP_HALVES(name, arity, sizeof(result(float)) > 1)
#define VECTOR_LOOPS(name, arity, result, expression)                                                        \
    MAP_VECTOR_LOOP(name##_f32, arity, float, map_floats, expression)                                        \
    MAP_VECTOR_LOOP(name##_f64, arity, double, map_doubles, expression)                                      \
    MAP_HALVES(name, arity, true)
#define MASKED_LOOPS(name, arity, result, expression)                                                        \
    MAP_LOOP(name##_u8, arity, uint8_t, uint8_t, uint8_t, expression)                                        \
    MAP_LOOP(name##_u16, arity, uint16_t, uint8_t, uint16_t, expression)                                     \
    MAP_LOOP(name##_u32, arity, uint32_t, uint8_t, uint32_t, expression)                                     \
    MAP_LOOP(name##_u64, arity, uint64_t, uint8_t, uint64_t, expression)

#define BOOL_ENTRIES(name, ...) [TD_BOOL] = name##_bool,
#define INTEGER_ENTRIES(name, ...) MAP_INTEGER_ENTRIES(name, i),
#define WRAPPING_ENTRIES(name, ...) MAP_INTEGER_ENTRIES(name, u),
#define FLOAT_ENTRIES(name, ...)                                                                             \
    [TD_FLOAT16] = name##_f16, [TD_BFLOAT16] = name##_bf16, [TD_FLOAT32] = name##_f32,                       \
    [TD_FLOAT64] = name##_f64,
#define BIT_ENTRIES(name, ...)                                                                               \
    MAP_INTEGER_ENTRIES(name, u), [TD_BOOL] = name##_u8, [TD_FLOAT16] = name##_u16,                          \
                                  [TD_BFLOAT16] = name##_u16, [TD_FLOAT32] = name##_u32,                     \
                                  [TD_FLOAT64] = name##_u64, [TD_STRING] = name##_u64,
#define BORROWED_ENTRIES(name, row) INTEGER_ENTRIES(row, 0) FLOAT_ENTRIES(row, 0)

// Calls `each(the items of shared..., the items of one ON_ macro...)` for each of a row's loops.
#define FOR_LOOPS(each, shared, loops) CALL(FOR_THREE, each, shared, ITEMS loops, ON_NOTHING, ON_NOTHING, 0)
#define FOR_THREE(each, shared, first, second, third, ...)                                                   \
    CALL_INNER(each, ITEMS shared, ITEMS first)                                                              \
    CALL_INNER(each, ITEMS shared, ITEMS second) CALL_INNER(each, ITEMS shared, ITEMS third)
#define ITEMS(...) __VA_ARGS__
#define CALL(macro, ...) macro(__VA_ARGS__)
#define CALL_INNER(macro, ...) macro(__VA_ARGS__)

#define DEFINE_LOOPS(name, arity, result, define, list, expression) define(name, arity, result, expression)
#define LIST_LOOPS(name, define, list, expression) list(name, expression)

// The table has one spare entry, since C allows no empty initialiser.
#define ROW_LOOPS(name, arity, result, loops, ...)                                                           \
    FOR_LOOPS(DEFINE_LOOPS, (name, arity, TYPE_##result), loops)                                             \
    extern map_fn *const td_##name##_loops_avx2[], *const td_##name##_loops_avx512[];                        \
    map_fn *const TD_KERNELS(td_##name##_loops)[] = {FOR_LOOPS(LIST_LOOPS, (name), loops)[TD_DTYPE_COUNT] =  \
                                                         NULL};

#ifdef TD_AVX2
// Only the portable build has the descriptors, so here nothing calls `prepare`.
#define ROW_UNUSED(name, arity, result, loops, prepare, ...)                                                 \
    __attribute__((unused)) static td_prepare_fn *const name##_unused = prepare;
#define DEFINE_FAMILY(family, title, rows) rows(ROW_LOOPS) rows(ROW_UNUSED)
#else
#define ROW_OP(op, arity, result, loops, prepare, ...)                                                       \
    const td_op td_op_##op = {.name = #op,                                                                   \
                              .run = td_run_map,                                                             \
                              .data = &(const td_elementwise){FAMILY_BUILDS(td_##op##_loops),                \
                                                              sizeof(TYPE_##result(float)) == 1, prepare},   \
                              __VA_ARGS__};
#define ROW_ENTRY(op, ...) &td_op_##op,
#define DEFINE_FAMILY(family, title, rows)                                                                   \
    rows(ROW_LOOPS) rows(ROW_OP)                                                                             \
        const td_family family = {title, (const td_op *const[]){rows(ROW_ENTRY) NULL}};
#endif

// NOLINTEND(bugprone-macro-parentheses)

#endif
