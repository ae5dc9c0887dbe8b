#include "server/formats/json/plain.h"

#include "server/text/element.h"
#include "server/text/json_cursor.h"
#include "server/text/lanes.h"

#define WINDOW 32
#define NIBBLES 0x0F0F0F0F0F0F0F0F

#define RARELY(condition) __builtin_expect(condition, false)

// A number is read from the WINDOW bytes that end where it does. This gives a mask for one half of them, from
// byte 0 or 16, which turns the last `count` characters into the values of their digits and clears the rest.
ELEMENT_INLINE bytes16 last_of_window(size_t count, size_t half) {
    static const uint64_t masks[]
        __attribute__((aligned(64))) = {0, 0, 0, 0, NIBBLES, NIBBLES, NIBBLES, NIBBLES};
    return lanes_at((const char *)masks + count + half);
}

// Gives the number that the digits in one half of the window make. The window ends at `end` and holds
// `length` digits. If `places` is not 0, a point stands before that many of them, and is skipped.
ELEMENT_INLINE uint64_t half_value(const char *end, size_t length, size_t places, size_t half) {
    const char *from = end - WINDOW + half;
    bytes16 all = last_of_window(length, half);
    if (places == 0) {
        return lanes_number(lanes_at(from) & all);
    }
    bytes16 fraction = last_of_window(places, half);
    return lanes_number((lanes_at(from) & fraction) | (lanes_at(from - 1) & (all ^ fraction)));
}

ELEMENT_INLINE void take_digits(element *token, size_t length, size_t places, bool is_wide) {
    token->digits = half_value(token->end, length, places, 16);
    token->exponent = -(int64_t)places;
    if (is_wide) {
        uint64_t high = half_value(token->end, length, places, 0);
        token->digits += high * 10000000000000000;
        token->is_long = high >= 1000;
    }
}

// Gives a bit for each digit among 16 bytes. The sum makes the digits the ten greatest signed bytes, so that
// one comparison finds them.
ELEMENT_INLINE uint64_t digit_bits(const char *at) {
    return lanes_bits((flags16)(lanes_at(at) + (127 - '9')) > 127 - 10);
}

// Reads an exponent of one or two digits, which is how printf and Python write it.
ELEMENT_INLINE bool take_exponent(element *token) {
    const char *at = token->end + 1;
    int64_t sign = *at == '-' ? -1 : 1;
    at += *at == '-' || *at == '+';
    if (!element_is_digit(at[0])) {
        return false;
    }
    bool has_two = element_is_digit(at[1]);
    token->exponent += sign * (has_two ? 10 * (at[0] - '0') + (at[1] - '0') : at[0] - '0');
    token->end = at + 1 + has_two;
    return true;
}

// `stops` has a bit for each byte that is neither a digit nor the sign, and for each that was not looked at.
// A number that goes on beyond those bytes, or has a longer exponent, is read short here. No comma then
// follows it, so `step` leaves it to the careful scanner.
ELEMENT_INLINE bool take_number(const char *at, size_t negative, uint64_t stops, bool is_wide,
                                element *token) {
    size_t point = (size_t)__builtin_ctzll(stops);
    size_t whole = point - negative;
    // There must be a digit before the point, and no other after a leading 0. As two tests that halves the
    // speed on typical floats, whose first digit is unpredictable. So it is one: with no digit,
    // `later_digits` wraps around and is too large as well.
    size_t later_digits = whole - 1;
    size_t most_later_digits = (size_t)(at[negative] != '0') * WINDOW;
    if (RARELY(later_digits > most_later_digits)) {
        return false;
    }
    *token = (element){.end = at + point, .kind = ELEMENT_NUMBER, .negative = negative};
    if (at[point] == '.') {
        size_t end = (size_t)__builtin_ctzll(stops & (stops - 1));
        size_t places = end - point - 1;
        if (RARELY(places == 0)) {
            return false;
        }
        token->end = at + end;
        take_digits(token, whole + places, places, is_wide);
    } else {
        take_digits(token, whole, 0, is_wide);
    }
    return !RARELY(*token->end != ',' && (*token->end | 0x20) == 'e') || take_exponent(token);
}

// A float32's text nearly always ends within 16 bytes and a float64's beyond, so the branch is predictable.
ELEMENT_INLINE bool scan_number(const char *at, element *token) {
    size_t negative = *at == '-';
    uint64_t stops = ~(digit_bits(at) | negative);
    bool has_point = at[__builtin_ctzll(stops)] == '.';
    if (has_point ? (uint16_t)(stops & (stops - 1)) != 0 : (uint16_t)stops != 0) {
        return take_number(at, negative, stops, false, token);
    }
    return take_number(at, negative, stops ^ digit_bits(at + 16) << 16, true, token);
}

// Masks and sparse data are full of booleans and single digits, so those get a shorter path.
ELEMENT_INLINE bool scan(const char *at, td_dtype dtype, element *token) {
    if (td_dtype_in(dtype, TD_FLOATS)) {
        return scan_number(at, token);
    }
    if (*at > '9') {
        return element_scan_boolean(at, at + WINDOW, token);
    }
    if (at[1] == ',' && *at >= '0') {
        *token = (element){.end = at + 1, .digits = (uint64_t)(*at - '0'), .kind = ELEMENT_NUMBER};
        return true;
    }
    return scan_number(at, token);
}

// Moves past what follows an element that ends at `end`.
ELEMENT_INLINE bool step(plain_place *place, const char *end, size_t row) {
    if (place->left > 1) {
        if (RARELY(*end != ',')) {
            return false;
        }
        place->at = end + 1;
        place->left--;
    } else {
        if (RARELY(place->rows_left == 0 || memcmp(end, "],", 2) != 0)) {
            return false;
        }
        if (end[2] == '[') {
            place->at = end + 3;
        } else if (memcmp(end + 2, " [", 2) == 0) {
            place->at = end + 4;
        } else {
            return false;
        }
        place->left = row;
        place->rows_left--;
    }
    place->index++;
    return true;
}

ELEMENT_INLINE void read_as(plain_place *start, const char *limit, size_t row, td_dtype dtype, void *data) {
    plain_place place = *start;
    while (place.at < limit) {
        element token;
        if (*place.at <= ' ' && json_is_space(*place.at)) {
            place.at++;
            continue;
        }
        if (RARELY(!scan(place.at, dtype, &token) || !element_store_short(&token, dtype, data, place.index) ||
                   !step(&place, token.end, row))) {
            break;
        }
    }
    *start = place;
}

void json_read_plain(plain_place *place, const char *limit, size_t row, td_dtype dtype, void *data) {
    switch (dtype) {
    case TD_FLOAT32:
        read_as(place, limit, row, TD_FLOAT32, data);
        break;
    case TD_FLOAT64:
        read_as(place, limit, row, TD_FLOAT64, data);
        break;
    case TD_INT64:
        read_as(place, limit, row, TD_INT64, data);
        break;
    case TD_INT32:
        read_as(place, limit, row, TD_INT32, data);
        break;
    case TD_UINT8:
        read_as(place, limit, row, TD_UINT8, data);
        break;
    case TD_BOOL:
        read_as(place, limit, row, TD_BOOL, data);
        break;
    default:
        read_as(place, limit, row, dtype, data);
    }
}
