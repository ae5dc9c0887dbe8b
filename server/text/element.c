#include "server/text/element.h"

#include "server/text/json_cursor.h"
#include "server/text/number.h"
#include "server/text/words.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

// An exponent stops growing here. No body has this many digits, so the number still overflows or is zero.
#define HUGE_EXPONENT ((int64_t)1 << 56)
#define SHOWN_CHARACTERS 40

const uint64_t element_integer_powers[9] = {1, 10, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000};

#define BIT_LENGTH(value) (64 - __builtin_clzll(value))
#define RECIPROCAL(places, fives)                                                                            \
    {                                                                                                        \
        (uint64_t)((((unsigned __int128)1 << (63 + BIT_LENGTH(fives))) - 1) / (fives)),                      \
            BIT_LENGTH(fives) + (places)-2                                                                   \
    }
#define FOUR_RECIPROCALS(places, fives)                                                                      \
    RECIPROCAL(places, fives), RECIPROCAL((places) + 1, (fives)*5ULL),                                       \
        RECIPROCAL((places) + 2, (fives)*25ULL), RECIPROCAL((places) + 3, (fives)*125ULL)

const element_reciprocal element_reciprocals[ELEMENT_MAX_PLACES + 1] = {
    FOUR_RECIPROCALS(0, 1),
    FOUR_RECIPROCALS(4, 625),
    FOUR_RECIPROCALS(8, 390625),
    FOUR_RECIPROCALS(12, 244140625),
    FOUR_RECIPROCALS(16, 152587890625),
    FOUR_RECIPROCALS(20, 95367431640625),
    FOUR_RECIPROCALS(24, 59604644775390625),
};

#define SCALE(places)                                                                                        \
    { 1e-##places, -1e-##places }

const double element_scales[ELEMENT_MAX_PLACES + 1][2] = {
    SCALE(0),  SCALE(1),  SCALE(2),  SCALE(3),  SCALE(4),  SCALE(5),  SCALE(6),
    SCALE(7),  SCALE(8),  SCALE(9),  SCALE(10), SCALE(11), SCALE(12), SCALE(13),
    SCALE(14), SCALE(15), SCALE(16), SCALE(17), SCALE(18), SCALE(19), SCALE(20),
    SCALE(21), SCALE(22), SCALE(23), SCALE(24), SCALE(25), SCALE(26), SCALE(27),
};

const char *element_scan_exponent(const char *at, const char *end, int64_t *exponent) {
    bool negative = at < end && *at == '-';
    at += negative || (at < end && *at == '+');
    const char *first = at;
    int64_t value = 0;
    for (end = text_token_end(at, end); at < end && element_is_digit(*at); at++) {
        value = TD_MIN(value * 10 + (*at - '0'), HUGE_EXPONENT);
    }
    *exponent = negative ? -value : value;
    return at == first ? NULL : at;
}

element element_scan_non_finite(const char *at, const char *end) {
    bool quoted = json_starts_with(at, end, "\"");
    bool negative = json_starts_with(at + quoted, end, "-");
    const char *word = at + quoted + (negative || json_starts_with(at + quoted, end, "+"));
    size_t length = 0;
    while (length < sizeof "infinity" && word + length < end &&
           (unsigned)((word[length] | 0x20) - 'a') < 26) {
        length++;
    }
    element token = {.begin = at, .end = word + length, .negative = negative};
    if (quoted && !json_starts_with(token.end, end, "\"")) {
        return token;
    }
    token.end += quoted;
    if (text_is_word(word, length, "nan")) {
        token.kind = ELEMENT_NAN;
    } else if (text_is_word(word, length, "inf") || text_is_word(word, length, "infinity")) {
        token.kind = ELEMENT_INFINITY;
    }
    return token;
}

bool element_scan_lenient(const char *at, const char *end, element *token) {
    *token = (element){.begin = at, .kind = ELEMENT_NUMBER, .negative = json_starts_with(at, end, "-")};
    token->begin += json_starts_with(at, end, "+");
    const char *first = token->begin + token->negative;
    const char *next = element_take_digits(first, end, &token->digits);
    int64_t length = next - first;
    if (json_starts_with(next, end, ".")) {
        const char *fraction = next + 1;
        next = element_take_digits(fraction, end, &token->digits);
        token->exponent = fraction - next;
        length -= token->exponent;
    }
    if (length == 0) {
        return element_scan(at, end, token);
    }
    int64_t written = 0;
    token->end = next < end && (*next | 0x20) == 'e' ? element_scan_exponent(next + 1, end, &written) : next;
    token->exponent += written;
    token->is_long = length > ELEMENT_MAX_DIGITS;
    return token->end != NULL && token->end - at <= TEXT_MAX_TOKEN;
}

bool element_is_overlong(const char *at, const char *end) {
    const char *last = at;
    for (end = text_token_end(at, end); last < end && *last && strchr("0123456789+-.eE", *last); last++) {
    }
    return last - at > TEXT_MAX_TOKEN;
}

// Works from the digits in the text, since a double would round them.
static element_fit exact_magnitude(const element *token, uint64_t *magnitude) {
    *magnitude = token->kind == ELEMENT_BOOLEAN ? token->digits : 0;
    if (token->kind != ELEMENT_NUMBER) {
        return token->kind == ELEMENT_BOOLEAN ? ELEMENT_FITS : ELEMENT_NOT_INTEGER;
    }
    const char *first = token->begin + token->negative;
    const char *last = first;
    int64_t whole_digits = token->exponent;
    for (; last < token->end && (*last | 0x20) != 'e'; last++) {
        whole_digits += *last != '.';
    }
    bool overflowed = false;
    for (const char *at = first; at < last; at++) {
        if (*at != '.' && whole_digits-- > 0) {
            overflowed |= __builtin_mul_overflow(*magnitude, 10, magnitude);
            overflowed |= __builtin_add_overflow(*magnitude, *at - '0', magnitude);
        } else if (*at != '.' && *at != '0') {
            return ELEMENT_NOT_INTEGER;
        }
    }
    for (; whole_digits > 0 && *magnitude != 0 && !overflowed; whole_digits--) {
        overflowed = __builtin_mul_overflow(*magnitude, 10, magnitude);
    }
    return overflowed ? ELEMENT_OUT_OF_RANGE : ELEMENT_FITS;
}

static number_parsed round_to_float(const element *token, td_dtype dtype, void *data, size_t index) {
    switch (dtype) {
#define X(constant, name, type, ...)                                                                         \
    case constant:                                                                                           \
        return number_parse_##name(token->begin, token->end, (type *)data + index);
        TD_FLOAT_DTYPES(X)
#undef X
    default:
        abort();
    }
}

element_fit element_store_rare(element token, td_dtype dtype, void *data, size_t index) {
    if (!td_dtype_in(dtype, TD_NUMERIC)) {
        return ELEMENT_WRONG_KIND;
    }
    if (td_dtype_in(dtype, TD_WHOLE)) {
        uint64_t magnitude;
        element_fit fit = exact_magnitude(&token, &magnitude);
        return fit == ELEMENT_FITS ? element_store_integer(magnitude, token.negative, dtype, data, index)
                                   : fit;
    }
    if (token.kind == ELEMENT_NUMBER) {
        return round_to_float(&token, dtype, data, index).overflow ? ELEMENT_OUT_OF_RANGE : ELEMENT_FITS;
    }
    float infinity = token.negative ? -INFINITY : INFINITY;
    float special = token.kind == ELEMENT_NAN ? NAN : infinity;
    td_store_float(dtype, data, index, token.kind == ELEMENT_BOOLEAN ? (float)token.digits : special);
    return ELEMENT_FITS;
}

td_dtype element_suggestion(const element *token) {
    if (token->kind != ELEMENT_NUMBER) {
        return token->kind == ELEMENT_BOOLEAN ? TD_BOOL : TD_FLOAT64;
    }
    for (const char *at = token->begin + token->negative; at < token->end; at++) {
        if (!element_is_digit(*at)) {
            return TD_FLOAT64;
        }
    }
    int64_t value;
    return token->negative || element_store(token, TD_INT64, &value, 0) == ELEMENT_FITS ? TD_INT64
                                                                                        : TD_UINT64;
}

bool element_is_beyond_64_bits(const element *token) {
    uint64_t value;
    return element_store(token, token->negative ? TD_INT64 : TD_UINT64, &value, 0) == ELEMENT_OUT_OF_RANGE;
}

element_text element_objection(const element *token, td_dtype dtype) {
    element_text objection;
    ptrdiff_t length = token->end - token->begin;
    int used =
        snprintf(objection.text, sizeof objection.text, "%.*s%s, which ",
                 (int)TD_MIN(length, SHOWN_CHARACTERS), token->begin, length > SHOWN_CHARACTERS ? "..." : "");
    char *rest = objection.text + used;
    size_t room = sizeof objection.text - (size_t)used;
    const char *name = td_dtype_name(dtype);
    uint64_t magnitude;
    if (!td_dtype_in(dtype, TD_NUMERIC)) {
        (void)snprintf(rest, room, "is not a %s", name);
    } else if (td_dtype_in(dtype, TD_FLOATS)) {
        (void)snprintf(rest, room, "overflows %s; write \"%sInfinity\" if that is meant", name,
                       token->negative ? "-" : "");
    } else if (dtype == TD_BOOL) {
        (void)snprintf(rest, room, "is not a bool (true, false, 1 or 0)");
    } else if (exact_magnitude(token, &magnitude) == ELEMENT_NOT_INTEGER) {
        (void)snprintf(rest, room, "is not an integer, as %s needs", name);
    } else {
        uint64_t lowest = element_integer_limit(dtype, true);
        (void)snprintf(rest, room, "does not fit in %s (%s%" PRIu64 " to %" PRIu64 ")", name,
                       lowest ? "-" : "", lowest, element_integer_limit(dtype, false));
    }
    return objection;
}
