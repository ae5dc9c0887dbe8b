// Defines map_fn loops from the expression for one element.
#ifndef OPS_KERNELS_MAP_LOOPS_H
#define OPS_KERNELS_MAP_LOOPS_H

#include "ops/kernels/halves.h"
#include "ops/kernels/map.h"
#include "ops/kernels/move.h"

// The elements between two rounds of prefetching.
#define MAP_STEP 64

// It keeps a loop from being vectorised, where the loop is too short to be worth the code.
#define MAP_KEEP_SCALAR __asm__ volatile("")

#ifdef __clang__
#define MAP_STEP_LOOP TD_VECTOR_LOOP
#else
#define MAP_STEP_LOOP _Pragma("GCC ivdep") _Pragma("GCC unroll 4")
#endif

TD_INLINE void map_prefetch(const void *run, size_t width) {
    for (size_t line = 0; line < MAP_STEP * width; line += TD_CACHE_LINE) {
        td_will_read(run, TD_PREFETCH_DISTANCE + line);
    }
}

static inline map_attributes map_attributes_in(const void *const *from) {
    return *(const map_attributes *)from[MAP_OPERANDS];
}

// The widest vectors of this build.
#ifdef TD_AVX512
#define MAP_VECTOR_BYTES 64
#else
#define MAP_VECTOR_BYTES TD_VECTOR_BYTES
#endif
typedef float map_floats __attribute__((vector_size(MAP_VECTOR_BYTES)));
typedef double map_doubles __attribute__((vector_size(MAP_VECTOR_BYTES)));

typedef uint64_t map_bits __attribute__((vector_size(MAP_VECTOR_BYTES)));

// Whether any bit of a vector of that width is set.
#define MAP_ANY(vector) map_any((map_bits)(vector))

TD_INLINE bool map_any(map_bits bits) {
#if defined(TD_AVX512)
    return _mm512_test_epi64_mask((__m512i)bits, (__m512i)bits);
#elif defined(TD_AVX2)
    return !_mm256_testz_si256((__m256i)bits, (__m256i)bits);
#else
    return bits[0] | bits[1];
#endif
}

#define MAP_UNUSED __attribute__((unused))

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types.

// The expression sees `a`, of type `first`, and as many of `b` and `c`, of type `rest`, as `arity` allows.
// Every step is whole, so its vectors need no tail: the last one overlaps the one before.
#define MAP_LOOP(...) MAP_LOOP_WITH((map_attributes){0}, __VA_ARGS__)

// The same, where the expression also sees `attributes`.
#define MAP_LOOP_WITH(read_attributes, name, arity, result, first, rest, expression)                         \
    TD_INLINE result name##_of(first a, MAP_UNUSED rest b, MAP_UNUSED rest c,                                \
                               MAP_UNUSED map_attributes attributes) {                                       \
        return (result)(expression);                                                                         \
    }                                                                                                        \
    static void name(void *to, const void *const *from, size_t count) {                                      \
        const map_attributes attributes = read_attributes;                                                   \
        result *y = to;                                                                                      \
        const first *as = from[0];                                                                           \
        const rest *bs = from[(arity) > 1], *cs = from[(arity)-1];                                           \
        if (count < MAP_STEP) {                                                                              \
            for (size_t i = 0; i < count; i++) {                                                             \
                MAP_KEEP_SCALAR;                                                                             \
                y[i] = name##_of(as[i], bs[i], cs[i], attributes);                                           \
            }                                                                                                \
            return;                                                                                          \
        }                                                                                                    \
        for (size_t next = 0; next < count; next += MAP_STEP) {                                              \
            size_t at = TD_MIN(next, count - MAP_STEP);                                                      \
            map_prefetch(y + at, sizeof *y);                                                                 \
            map_prefetch(as + at, sizeof *as);                                                               \
            map_prefetch(bs + at, (arity) > 1 ? sizeof *bs : 0);                                             \
            map_prefetch(cs + at, (arity) > 2 ? sizeof *cs : 0);                                             \
            MAP_STEP_LOOP for (size_t i = 0; i < MAP_STEP; i++) {                                            \
                y[at + i] = name##_of(as[at + i], bs[at + i], cs[at + i], attributes);                       \
            }                                                                                                \
        }                                                                                                    \
    }

// The expression sees whole vectors. The last of them is filled up with zeros.
#define MAP_VECTOR_LOOP(name, arity, type, vector, expression)                                               \
    TD_INLINE void name##_at(void *to, const void *const *from, size_t at, size_t bytes,                     \
                             MAP_UNUSED map_attributes attributes) {                                         \
        vector a = {0}, b = {0}, c = {0};                                                                    \
        memcpy(&a, (const char *)from[0] + at, bytes);                                                       \
        memcpy(&b, (const char *)from[(arity) > 1] + at, bytes);                                             \
        memcpy(&c, (const char *)from[(arity)-1] + at, bytes);                                               \
        vector y = expression;                                                                               \
        memcpy((char *)to + at, &y, bytes);                                                                  \
    }                                                                                                        \
    static void name(void *to, const void *const *from, size_t count) {                                      \
        const map_attributes attributes = map_attributes_in(from);                                           \
        const size_t lanes = sizeof(vector) / sizeof(type);                                                  \
        size_t at = 0;                                                                                       \
        for (; count >= lanes; count -= lanes, at += sizeof(vector)) {                                       \
            td_will_write(to, at + TD_PREFETCH_DISTANCE);                                                    \
            td_will_read(from[0], at + TD_PREFETCH_DISTANCE);                                                \
            name##_at(to, from, at, sizeof(vector), attributes);                                             \
        }                                                                                                    \
        if (count > 0) {                                                                                     \
            name##_at(to, from, at, count * sizeof(type), attributes);                                       \
        }                                                                                                    \
    }

// NOLINTEND(bugprone-macro-parentheses)

// Runs a float32 loop on halves. Its result is halves too where `narrows`, and otherwise bools.
// A float32 has over twice the digits of a half, so +, -, * and / give what rounding once would.
static inline void map_halves(map_fn *loop, td_dtype dtype, int arity, bool narrows, void *to,
                              const void *const *from, size_t count) {
    _Alignas(TD_ALIGNMENT) float wide[MAP_OPERANDS][MAP_BLOCK], result[MAP_BLOCK];
    for (int i = 0; i < arity; i++) {
        td_widen_halves(dtype, wide[i], from[i], count);
    }
    loop(narrows ? result : to, (const void *[]){wide[0], wide[1], wide[2], from[MAP_OPERANDS]}, count);
    if (narrows) {
        td_narrow_halves(dtype, to, result, count);
    }
}

// Defines name_f16 and name_bf16 from name_f32.
#define MAP_HALVES(name, arity, narrows)                                                                     \
    static void name##_f16(void *to, const void *const *from, size_t count) {                                \
        map_halves(name##_f32, TD_FLOAT16, arity, narrows, to, from, count);                                 \
    }                                                                                                        \
    static void name##_bf16(void *to, const void *const *from, size_t count) {                               \
        map_halves(name##_f32, TD_BFLOAT16, arity, narrows, to, from, count);                                \
    }

TD_WRITTEN_FOR_DTYPES(13);

// X(suffix, type)
#define MAP_UNSIGNED(X) X(u8, uint8_t) X(u16, uint16_t) X(u32, uint32_t) X(u64, uint64_t)

// Entries of a map_family. `sign` is i, or u where signed integers share the unsigned loops.
#define MAP_INTEGER_ENTRIES(name, sign)                                                                      \
    [TD_INT8] = name##_##sign##8, [TD_INT16] = name##_##sign##16, [TD_INT32] = name##_##sign##32,            \
    [TD_INT64] = name##_##sign##64, [TD_UINT8] = name##_u8, [TD_UINT16] = name##_u16,                        \
    [TD_UINT32] = name##_u32, [TD_UINT64] = name##_u64

#endif
