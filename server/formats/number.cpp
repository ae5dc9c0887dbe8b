// The only C++ in the project. It uses headers alone, so the program links without the C++ library.
#include "server/formats/number.h"

// The libraries' assertions about their own arithmetic would run for every number.
#ifndef NDEBUG
#define NDEBUG
#endif

#include "tensord/half.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <limits>

#include <dragonbox/dragonbox.h>
#include <fast_float/fast_float.h>

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "digits are assembled in little-endian words");

#define INLINE inline __attribute__((always_inline))
#define FLATTEN __attribute__((flatten))

namespace {

// significand * 10^exponent
struct decimal {
    uint64_t significand;
    int exponent;
};

struct half_type {
    float (*widen)(uint16_t);
    uint16_t (*narrow)(double);
    uint16_t infinity;
};

constexpr half_type float16 = {td_float16_to_float, td_double_to_float16, 0x7C00};
constexpr half_type bfloat16 = {td_bfloat16_to_float, td_double_to_bfloat16, 0x7F80};
constexpr uint16_t HALF_MAGNITUDE = 0x7FFF;

struct power_table {
    uint64_t of[20] = {1};
    constexpr power_table() {
        for (int i = 1; i < 20; i++) {
            of[i] = 10 * of[i - 1];
        }
    }
};
constexpr power_table ten_power;

INLINE bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

template <typename T> INLINE number_parsed parse(const char *text, const char *end, T *value) {
    auto result = fast_float::from_chars(text, end, *value);
    if (result.ec == std::errc::invalid_argument) {
        return {nullptr, false};
    }
    return {result.ptr, std::isinf(*value) && (is_digit(result.ptr[-1]) || result.ptr[-1] == '.')};
}

// The next digit before the exponent, or '0' when there is none.
char take_digit(const char *&text, const char *end) {
    text += text < end && *text == '.';
    if (text < end && is_digit(*text)) {
        return *text++;
    }
    text = end;
    return '0';
}

// Whether the text's magnitude is below (-1), at (0) or above (1) the midpoint between two 16-bit floats to
// which it rounds as a double. No midpoint is a power of ten, so both start at the same decimal place.
int side_of_midpoint(const char *text, const char *end, double midpoint) {
    // Two numbers of up to 15 digits never round to the same double.
    if (end - text <= 15 && midpoint < 1e15 && midpoint == double(int64_t(midpoint))) {
        return 0;
    }
    char digits[112]; // A midpoint has at most 97 significant digits.
    const char *exact = digits;
    const char *exact_end = digits + snprintf(digits, sizeof digits, "%.100e", midpoint);
    while (*text == '-' || *text == '0' || *text == '.') {
        text++;
    }
    while (text < end || exact < exact_end) {
        int difference = take_digit(text, end) - take_digit(exact, exact_end);
        if (difference != 0) {
            return difference < 0 ? -1 : 1;
        }
    }
    return 0;
}

INLINE double double_of(uint64_t bits) {
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

// Rounding to a double first changes the result only where that double is a midpoint and the text is not.
INLINE number_parsed parse_half(const char *text, const char *end, const half_type &type, uint16_t *half) {
    double value = 0;
    number_parsed parsed = parse(text, end, &value);
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    bool has_few_bits = (bits << 24) == 0 && std::isnormal(value);
    if (has_few_bits && type.narrow(double_of(bits - 1)) != type.narrow(double_of(bits + 1))) {
        bits += uint64_t(side_of_midpoint(text, parsed.end, std::fabs(value)));
    }
    *half = type.narrow(double_of(bits));
    parsed.overflow |= (*half & HALF_MAGNITUDE) == type.infinity && std::isfinite(value);
    return parsed;
}

INLINE int digit_count(uint64_t value) {
    int estimate = (64 - __builtin_clzll(value | 1)) * 1233 >> 12; // 1233 / 4096 is about log10(2).
    return estimate + ((value | 1) >= ten_power.of[estimate]);
}

constexpr uint64_t E8 = 100000000;
constexpr uint64_t ZERO_CHARACTERS = 0x3030303030303030;

// A value's 8 digits, one a byte and the first lowest. It splits halves, quarters and digits within the word.
INLINE uint64_t spread_digits(uint32_t value) {
    uint64_t fours = value / 10000 | uint64_t(value % 10000) << 32;
    uint64_t hundreds = (fours * 10486 >> 20) & 0x0000007F0000007F;
    uint64_t twos = hundreds | (fours - 100 * hundreds) << 16;
    uint64_t tens = (twos * 103 >> 10) & 0x000F000F000F000F;
    return tens | (twos - 10 * tens) << 8;
}

INLINE void write_spread(char *out, uint64_t digits) {
    digits |= ZERO_CHARACTERS;
    memcpy(out, &digits, sizeof digits);
}

// The last `count` of a value's 8 digits.
INLINE char *write_up_to_8(char *out, uint32_t value, int count) {
    write_spread(out, spread_digits(value) >> (8 * (8 - count)));
    return out + count;
}

INLINE char *write_digits(char *out, uint64_t value, int count) {
    if (count <= 8) {
        return write_up_to_8(out, uint32_t(value), count);
    }
    uint64_t high = value / E8;
    if (count > 16) {
        out = write_up_to_8(out, uint32_t(high / E8), count - 16);
        out = write_up_to_8(out, uint32_t(high % E8), 8);
    } else {
        out = write_up_to_8(out, uint32_t(high), count - 8);
    }
    return write_up_to_8(out, uint32_t(value % E8), 8);
}

template <size_t size> INLINE char *write_text(char *out, const char (&text)[size]) {
    memcpy(out, text, size - 1);
    return out + size - 1;
}

INLINE char *write_exponent(char *out, int exponent) {
    *out++ = 'e';
    *out++ = exponent < 0 ? '-' : '+';
    auto magnitude = uint32_t(exponent < 0 ? -exponent : exponent);
    return write_up_to_8(out, magnitude, magnitude < 100 ? 2 : 3);
}

// A number's digits at a fixed width, so that laying them out takes no loop and few unpredictable branches.
struct digit_string {
    char head;
    // The 16 digits after the first, spread, and how many are left of them without the zeros at their end.
    uint64_t tail[2];
    int tail_count;
    // The number of digits before the point.
    int point;
};

INLINE int count_without_zeros(uint64_t digits) {
    return (70 - __builtin_clzll(2 * digits + 1)) / 8;
}

// `width` is 9 or 17, and no less than the number of digits.
template <int width> INLINE digit_string digits_of(decimal number) {
    int count = digit_count(number.significand);
    uint64_t padded = number.significand * ten_power.of[width - count];
    uint64_t front = width == 9 ? padded : padded / E8;
    uint64_t first = spread_digits(uint32_t(front) % uint32_t(E8));
    uint64_t second = width == 9 ? 0 : spread_digits(uint32_t(padded % E8));
    return {char('0' + uint32_t(front) / uint32_t(E8)),
            {first, second},
            second ? 8 + count_without_zeros(second) : count_without_zeros(first),
            count + number.exponent};
}

INLINE void write_tail(char *out, const digit_string &digits, int skipped) {
    auto tail = (__uint128_t(digits.tail[1]) << 64 | digits.tail[0]) >> (8 * skipped);
    write_spread(out, uint64_t(tail));
    write_spread(out + 8, uint64_t(tail >> 64));
}

INLINE char *lay_out(char *out, const digit_string &digits) {
    int point = digits.point;
    if (point >= -3 && point <= 1) { // 1.2 and 0.0012
        write_text(out, "0.000000");
        out[(2 - point) & -int(point != 1)] = digits.head;
        write_tail(out + 3 - point, digits, 0);
        return out + std::max(3 - point + digits.tail_count, 3);
    }
    out[0] = digits.head;
    if (point > 1 && point <= 16) {
        write_tail(out + 1, digits, 0);
        out[point] = '.';
        write_tail(out + point + 1, digits, point - 1);
        return out + 2 + std::max(digits.tail_count, point);
    }
    out[1] = '.';
    write_tail(out + 2, digits, 0);
    return write_exponent(out + 1 + (digits.tail_count > 0) + digits.tail_count, point - 1);
}

// The significand may end in zeros.
template <typename T> INLINE decimal shortest(T value) {
    namespace policy = jkj::dragonbox::policy;
    auto number = jkj::dragonbox::to_decimal(value, policy::sign::ignore, policy::trailing_zero::ignore);
    return {number.significand, number.exponent};
}

template <typename T, typename Shorten> INLINE char *print(char *out, T value, Shorten shorten) {
    if (!std::isfinite(value)) {
        if (std::isnan(value)) {
            return write_text(out, "\"NaN\"");
        }
        return value < 0 ? write_text(out, "\"-Infinity\"") : write_text(out, "\"Infinity\"");
    }
    *out = '-';
    out += std::signbit(value);
    return value == 0 ? write_text(out, "0.0")
                      : lay_out(out, digits_of<std::numeric_limits<T>::max_digits10>(shorten()));
}

bool reads_back(decimal number, const half_type &type, uint16_t half) {
    char text[NUMBER_ROOM];
    uint16_t read;
    parse_half(text, lay_out(text, digits_of<17>(number)), type, &read);
    return read == half;
}

// Tries the two neighbours of the value with one digit, then two, and so on, the nearer one first.
__attribute__((noinline)) decimal search_shortest(const half_type &type, uint16_t half) {
    decimal full = shortest(double(type.widen(half)));
    for (int dropped = digit_count(full.significand) - 1; dropped > 0; dropped--) {
        uint64_t unit = ten_power.of[dropped];
        uint64_t below = full.significand / unit;
        bool above_is_nearer = 2 * (full.significand % unit) + below % 2 > unit;
        for (int turn = 0; turn < 2; turn++) {
            decimal number = {below + (above_is_nearer == (turn == 0)), full.exponent + dropped};
            if (reads_back(number, type, half)) {
                return number;
            }
        }
    }
    return full;
}

// Each entry is 0 until its first use. Threads that race for one store the same value.
using half_table = std::atomic<uint32_t>[HALF_MAGNITUDE + 1];
half_table float16_table, bfloat16_table;

INLINE char *print_half(char *out, uint16_t half, const half_type &type, half_table &table) {
    return print(out, type.widen(half), [&] {
        constexpr int exponent_bias = 128;
        auto magnitude = uint16_t(half & HALF_MAGNITUDE);
        uint32_t entry = table[magnitude].load(std::memory_order_relaxed);
        if (entry == 0) {
            decimal number = search_shortest(type, magnitude);
            entry = uint32_t(number.significand) << 8 | uint32_t(number.exponent + exponent_bias);
            table[magnitude].store(entry, std::memory_order_relaxed);
        }
        return decimal{entry >> 8, int(entry & 0xFF) - exponent_bias};
    });
}

} // namespace

number_parsed number_parse_float64(const char *text, const char *end, double *value) {
    return parse(text, end, value);
}

number_parsed number_parse_float32(const char *text, const char *end, float *value) {
    return parse(text, end, value);
}

number_parsed number_parse_float16(const char *text, const char *end, uint16_t *bits) {
    return parse_half(text, end, float16, bits);
}

number_parsed number_parse_bfloat16(const char *text, const char *end, uint16_t *bits) {
    return parse_half(text, end, bfloat16, bits);
}

FLATTEN char *number_print_float64(char *out, double value) {
    return print(out, value, [=] { return shortest(value); });
}

FLATTEN char *number_print_float32(char *out, float value) {
    return print(out, value, [=] { return shortest(value); });
}

FLATTEN char *number_print_float16(char *out, uint16_t bits) {
    return print_half(out, bits, float16, float16_table);
}

FLATTEN char *number_print_bfloat16(char *out, uint16_t bits) {
    return print_half(out, bits, bfloat16, bfloat16_table);
}

char *number_print_uint64(char *out, uint64_t value) {
    return write_digits(out, value, digit_count(value));
}

FLATTEN char *number_print_int64(char *out, int64_t value) {
    *out = '-';
    uint64_t sign = 0 - uint64_t(value < 0);
    return number_print_uint64(out + (value < 0), (uint64_t(value) ^ sign) - sign);
}
