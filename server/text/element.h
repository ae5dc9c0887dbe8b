// One element of a tensor in text, from its token to its dtype. The common cases are inline.
#ifndef SERVER_TEXT_ELEMENT_H
#define SERVER_TEXT_ELEMENT_H

#include "server/text/bounds.h"
#include "tensord/scalar.h"

#include <string.h>

#define ELEMENT_INLINE static inline __attribute__((always_inline))

// A number of this many digits always fits in 64 bits.
#define ELEMENT_MAX_DIGITS 19
// 5^27 is the highest power of five that fits in 64 bits.
#define ELEMENT_MAX_PLACES 27

typedef enum { ELEMENT_NONE, ELEMENT_NUMBER, ELEMENT_BOOLEAN, ELEMENT_NAN, ELEMENT_INFINITY } element_kind;

// A number or a boolean is `digits` times ten to the `exponent`, unless it is so long that `digits` wrapped.
typedef struct {
    const char *begin;
    const char *end;
    uint64_t digits;
    int64_t exponent;
    element_kind kind;
    bool negative;
    bool is_long;
} element;

typedef enum { ELEMENT_FITS, ELEMENT_NOT_INTEGER, ELEMENT_OUT_OF_RANGE, ELEMENT_WRONG_KIND } element_fit;

// Scans a number as C writes it, with `+1`, `.5`, `5.` and `007`, or one of JSON's words.
bool element_scan_lenient(const char *at, const char *end, element *token);

// Whether a scan from `at` fails for a number that is longer than TEXT_MAX_TOKEN.
bool element_is_overlong(const char *at, const char *end);

// The dtype of this element in an untyped tensor.
td_dtype element_suggestion(const element *token);

// Whether it is an integer that neither int64 nor uint64 holds.
bool element_is_beyond_64_bits(const element *token);

typedef struct {
    char text[160];
} element_text;

// "300, which does not fit in uint8 (0 to 255)", for an element that element_store refused.
element_text element_objection(const element *token, td_dtype dtype);

// The uncommon cases of the functions below. They take and give copies, so that a token stays in registers.
element element_scan_non_finite(const char *at, const char *end);
element_fit element_store_rare(element token, td_dtype dtype, void *data, size_t index);

// Reads what follows an `e`. NULL where there is no digit.
const char *element_scan_exponent(const char *at, const char *end, int64_t *exponent);

extern const uint64_t element_integer_powers[9];

// 10^-n is a little above `factor` / 2^(`shift` + 65), by at most 1 in `factor`, whose top bit is set.
typedef struct {
    uint64_t factor;
    int shift;
} element_reciprocal;

extern const element_reciprocal element_reciprocals[ELEMENT_MAX_PLACES + 1];
// The doubles nearest to 10^-n, and their negatives.
extern const double element_scales[ELEMENT_MAX_PLACES + 1][2];

static inline bool element_is_digit(char c) {
    return (unsigned)(c - '0') <= 9;
}

// Appends the run of digits, of at most eight, that starts the next eight bytes, and gives its length.
ELEMENT_INLINE unsigned element_take_eight(const char *at, uint64_t *value) {
    uint64_t bytes;
    memcpy(&bytes, at, sizeof bytes);
    bytes ^= 0x3030303030303030;
    uint64_t others = ((bytes + 0x7676767676767676) | bytes) & 0x8080808080808080;
    // The added bit makes eight digits count as seven, and `!others` adds the last, all without a branch.
    unsigned count = (unsigned)__builtin_ctzll(others | (uint64_t)1 << 63) / 8 + !others;
    bytes = bytes << (32 - 4 * count) << (32 - 4 * count);
    bytes = (bytes * (10 << 8 | 1)) >> 8 & 0x00FF00FF00FF00FF;
    bytes = (bytes * (100 << 16 | 1)) >> 16 & 0x0000FFFF0000FFFF;
    *value = *value * element_integer_powers[count] + ((bytes * ((uint64_t)10000 << 32 | 1)) >> 32);
    return count;
}

// Appends a run of digits to `value`, and gives the run's end, or a place in it past the limit on a token.
ELEMENT_INLINE const char *element_take_digits(const char *at, const char *end, uint64_t *value) {
    if (end - at > 16) {
        at += element_take_eight(at, value);
        if (!element_is_digit(*at)) {
            return at;
        }
        at += element_take_eight(at, value);
    }
    for (int room = TEXT_MAX_TOKEN; at < end && element_is_digit(*at) && room >= 0; at++, room--) {
        *value = *value * 10 + (uint64_t)(*at - '0');
    }
    return at;
}

// Both words take the same path, because a branch between them is unpredictable in a mask.
ELEMENT_INLINE bool element_scan_boolean(const char *at, const char *end, element *token) {
    if (end - at < 4) {
        return false;
    }
    bool is_true = memcmp(at, "true", 4) == 0;
    bool is_false = end - at > 4 && (*at == 'f') & (memcmp(at + 1, "alse", 4) == 0);
    *token = (element){.begin = at, .end = at + 4 + is_false, .digits = is_true, .kind = ELEMENT_BOOLEAN};
    return is_true != is_false;
}

// Scans a JSON number, a boolean, or nan, inf or infinity: in any letter case, with or without a sign and
// quotes.
ELEMENT_INLINE bool element_scan(const char *at, const char *end, element *token) {
    bool negative = at < end && *at == '-';
    const char *first = at + negative;
    if (first == end || !element_is_digit(*first)) {
        if (element_scan_boolean(at, end, token)) {
            return true;
        }
        *token = element_scan_non_finite(at, end);
        return token->kind != ELEMENT_NONE;
    }
    uint64_t digits = (uint64_t)(*first - '0');
    const char *next = first + 1;
    if (next < end && element_is_digit(*next)) {
        if (digits == 0) {
            return false;
        }
        next = element_take_digits(next, end, &digits);
    }
    int64_t length = next - first - (*first == '0');
    int64_t exponent = 0;
    if (next < end && *next == '.') {
        const char *fraction = next + 1;
        next = element_take_digits(fraction, end, &digits);
        exponent = fraction - next;
        length -= exponent;
        if (exponent == 0) {
            return false;
        }
    }
    if (next < end && (*next | 0x20) == 'e') {
        int64_t written = 0;
        next = element_scan_exponent(next + 1, end, &written);
        exponent += written;
    }
    *token = (element){at, next, digits, exponent, ELEMENT_NUMBER, negative, length > ELEMENT_MAX_DIGITS};
    return next != NULL && next - at <= TEXT_MAX_TOKEN;
}

// The greatest magnitude that a dtype in TD_WHOLE holds on that side of zero.
ELEMENT_INLINE uint64_t element_integer_limit(td_dtype dtype, bool negative) {
    if (td_dtype_in(dtype, TD_SIGNED)) {
        return td_dtype_greatest(dtype) + negative;
    }
    return negative ? 0 : td_dtype_greatest(dtype);
}

ELEMENT_INLINE element_fit element_store_integer(uint64_t magnitude, bool negative, td_dtype dtype,
                                                 void *data, size_t index) {
    if (magnitude > element_integer_limit(dtype, negative)) {
        return ELEMENT_OUT_OF_RANGE;
    }
    // This negates without a branch, since the signs in a tensor are unpredictable.
    uint64_t bits = (magnitude ^ -(uint64_t)negative) + negative;
    // td_store_whole would do, but its switch makes reading int16 a third slower.
    size_t size = td_dtype_size(dtype);
    if (size == sizeof(uint64_t)) {
        ((uint64_t *)data)[index] = bits;
    } else if (size == sizeof(uint32_t)) {
        ((uint32_t *)data)[index] = (uint32_t)bits;
    } else if (size == sizeof(uint16_t)) {
        ((uint16_t *)data)[index] = (uint16_t)bits;
    } else {
        ((uint8_t *)data)[index] = (uint8_t)bits;
    }
    return ELEMENT_FITS;
}

// Multiplies the digits by a reciprocal that is slightly too small, which puts the number between `low` and
// `low + 2`, times `scale`. If both round to the same double, that is the answer. Otherwise it gives false,
// and fast_float reads the text again.
ELEMENT_INLINE bool element_store_short_double(const element *token, double *value) {
    const element_reciprocal *power = &element_reciprocals[-token->exponent];
    int zeros = __builtin_clzll(token->digits | 1);
    int64_t low = (int64_t)((unsigned __int128)(token->digits << zeros) * power->factor >> 65);
    uint64_t scale_bits = (uint64_t)token->negative << 63 | (uint64_t)(1023 - power->shift - zeros) << 52;
    double scale;
    memcpy(&scale, &scale_bits, sizeof scale);
    *value = (double)low * scale;
    // Just below 2^63 the sum wraps, and the number takes the exact path.
    return (double)low == (double)(int64_t)((uint64_t)low + (low != 0 ? 2U : 0U));
}

// False where the number needs the exact path.
ELEMENT_INLINE bool element_store_short_float(const element *token, td_dtype dtype, void *data,
                                              size_t index) {
    if (token->exponent < -ELEMENT_MAX_PLACES || token->exponent > 0) {
        return false;
    }
    if (dtype == TD_FLOAT64) {
        return element_store_short_double(token, (double *)data + index);
    }
    double near = (double)token->digits * element_scales[-token->exponent][token->negative];
    float single = (float)near;
    if (dtype == TD_FLOAT32) {
        ((float *)data)[index] = single;
        // After three roundings `near` is within four units of the number, so the two round to the same float
        // unless a midpoint between two floats is as close.
        uint64_t bits;
        memcpy(&bits, &near, sizeof bits);
        return ((bits - 0x10000000 + 4) & 0x1FFFFFFF) > 8;
    }
    if (!td_dtype_in(dtype, TD_HALVES)) {
        return false;
    }
    // Rounding twice goes wrong only if `single` is a midpoint between two 16-bit floats. The last 12 bits of
    // such a midpoint are zero.
    uint16_t half = dtype == TD_FLOAT16 ? td_float_to_float16(single) : td_float_to_bfloat16(single);
    ((uint16_t *)data)[index] = half;
    return token->digits == 0 || ((td_float_bits(single) & 0xFFF) != 0 && (half & 0x7FFF) < 0x7C00);
}

// The common cases of element_store. False for the others, and for an element that does not fit.
ELEMENT_INLINE bool element_store_short(const element *token, td_dtype dtype, void *data, size_t index) {
    if (token->kind > ELEMENT_BOOLEAN || token->is_long) {
        return false;
    }
    if (td_dtype_in(dtype, TD_FLOATS)) {
        return element_store_short_float(token, dtype, data, index);
    }
    return td_dtype_in(dtype, TD_WHOLE) && token->exponent == 0 &&
           element_store_integer(token->digits, token->negative, dtype, data, index) == ELEMENT_FITS;
}

// Stores the element at `data[index]`. Integers must be exact, and floats round to nearest but not to
// infinity.
ELEMENT_INLINE element_fit element_store(const element *token, td_dtype dtype, void *data, size_t index) {
    return element_store_short(token, dtype, data, index) ? ELEMENT_FITS
                                                          : element_store_rare(*token, dtype, data, index);
}

#endif
