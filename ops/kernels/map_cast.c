// The loops of `cast`. Each dtype has loops to and from float32, float64 and int64. Any other pair of dtypes
// converts in two steps, through whichever of those three loses nothing.
#include "ops/kernels/map_loops.h"
#include "ops/kernels/select.h"

TD_WRITTEN_FOR_DTYPES(13);

#define CAST(name, from, to, expression) MAP_LOOP(name, 1, to, from, from, expression)

// As a float, `most` is either exact or rounded up to a power of two, so every float below it fits the type.
// Selects and masks stand in for branches, so that the loop is vectorised.
#define SATURATING_CAST(name, real, type, least, most)                                                       \
    TD_INLINE type name##_one(real a) {                                                                      \
        real raised = td_select_##real(a < (real)(least), (real)(least), a);                                 \
        type inside = (type)td_select_##real(a < (real)(most), raised, 0);                                   \
        return (type)(inside | ((most) & -(type)(a >= (real)(most))));                                       \
    }                                                                                                        \
    CAST(name, real, type, name##_one(a))

#define X(dtype, suffix, type, least, most, ...)                                                             \
    CAST(suffix##_to_f32, type, float, a)                                                                    \
    CAST(suffix##_to_f64, type, double, a)                                                                   \
    CAST(widen_##suffix, type, int64_t, a)                                                                   \
    SATURATING_CAST(f32_to_##suffix, float, type, least, most)                                               \
    SATURATING_CAST(f64_to_##suffix, double, type, least, most)
TD_INTEGER_DTYPES(X) // NOLINT(bugprone-signed-char-misuse,cert-str34-c): int8 is a number.
#undef X

#define X(suffix, type) CAST(wrap_##suffix, uint64_t, type, a)
MAP_UNSIGNED(X)
#undef X

// Rounds to odd at the 12th bit where a double cannot hold the number, so that a half is rounded only once.
TD_INLINE double odd_double(uint64_t a) {
    return (double)(a >> 53 && a & 0x7FF ? (a & ~(uint64_t)0x7FF) | 0x800 : a);
}

CAST(u64_to_odd, uint64_t, float, td_double_to_odd_float(odd_double(a)))
CAST(i64_to_odd, int64_t, float,
     td_double_to_odd_float(a < 0 ? -odd_double(-(uint64_t)a) : odd_double((uint64_t)a)))
CAST(u32_to_odd, uint32_t, float, td_double_to_odd_float(a))
CAST(i32_to_odd, int32_t, float, td_double_to_odd_float(a))
CAST(f64_to_odd, double, float, td_double_to_odd_float(a))
CAST(f32_to_f64, float, double, a)
CAST(f64_to_f32, double, float, a)
CAST(f32_to_bool, float, uint8_t, a != 0)
CAST(f64_to_bool, double, uint8_t, a != 0)
CAST(i64_to_bool, int64_t, uint8_t, a != 0)

#define X(dtype, suffix, type, least, most, ...)                                                             \
    [dtype][TD_FLOAT32] = suffix##_to_f32, [dtype][TD_FLOAT64] = suffix##_to_f64,                            \
    [dtype][TD_INT64] = widen_##suffix, [TD_FLOAT32][dtype] = f32_to_##suffix,                               \
    [TD_FLOAT64][dtype] = f64_to_##suffix,
// By source, then by target.
static const map_family direct[TD_DTYPE_COUNT] = {
    [TD_BOOL] = {[TD_INT64] = widen_uint8, [TD_FLOAT32] = uint8_to_f32, [TD_FLOAT64] = uint8_to_f64},
    [TD_FLOAT32] = {[TD_BOOL] = f32_to_bool, [TD_FLOAT64] = f32_to_f64},
    [TD_FLOAT64] = {[TD_BOOL] = f64_to_bool, [TD_FLOAT32] = f64_to_f32},
    TD_INTEGER_DTYPES(X)};
#undef X

static const map_family from_int64 = {[TD_BOOL] = i64_to_bool, MAP_INTEGER_ENTRIES(wrap, u)};

// These dtypes do not fit in float32. They round to odd on the way there, so that narrowing the float32 gives
// the nearest half.
static const map_family to_odd = {[TD_INT32] = i32_to_odd,
                                  [TD_UINT32] = u32_to_odd,
                                  [TD_INT64] = i64_to_odd,
                                  [TD_UINT64] = u64_to_odd,
                                  [TD_FLOAT64] = f64_to_odd};

static bool is_half(td_dtype dtype) {
    return td_dtype_in(dtype, TD_HALVES);
}

static void convert_halves(td_dtype to_dtype, void *to, td_dtype from_dtype, const void *from, size_t count) {
    _Alignas(TD_ALIGNMENT) float block[MAP_BLOCK];
    const void *floats = from_dtype == TD_FLOAT32 ? from : block;
    if (is_half(from_dtype)) {
        td_widen_halves(from_dtype, to_dtype == TD_FLOAT32 ? to : block, from, count);
    } else if (from_dtype != TD_FLOAT32) {
        (to_odd[from_dtype] ? to_odd[from_dtype] : direct[from_dtype][TD_FLOAT32])(block, &from, count);
    }
    if (is_half(to_dtype)) {
        td_narrow_halves(to_dtype, to, floats, count);
    } else if (to_dtype != TD_FLOAT32) {
        direct[TD_FLOAT32][to_dtype](to, &floats, count);
    }
}

static void convert(td_dtype to_dtype, void *to, td_dtype from_dtype, const void *from, size_t count) {
    if (is_half(from_dtype) || is_half(to_dtype)) {
        convert_halves(to_dtype, to, from_dtype, from, count);
    } else if (direct[from_dtype][to_dtype]) {
        direct[from_dtype][to_dtype](to, &from, count);
    } else if (td_dtype_size(from_dtype) == sizeof(int64_t)) {
        from_int64[to_dtype](to, &from, count);
    } else {
        _Alignas(TD_ALIGNMENT) int64_t block[MAP_BLOCK];
        direct[from_dtype][TD_INT64](block, &from, count);
        from_int64[to_dtype](to, (const void *[]){block}, count);
    }
}

const cast_table TD_KERNELS(cast_kernels) = {convert};
