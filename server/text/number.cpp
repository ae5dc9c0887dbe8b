// The only C++ in the project. It uses headers alone, so the program links without the C++ library.
#include "server/text/number.h"

// The libraries' assertions about their own arithmetic would run for every number.
#ifndef NDEBUG
#define NDEBUG
#endif

#include "server/text/lanes.h"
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

// The text rounds, as a double, to `midpoint`, which lies between two 16-bit floats. This compares their
// digits, and gives -1, 0 or 1 as the text's magnitude is below, at or above it. No midpoint is a power of
// ten, so the first digits of both have the same place.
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

// The text is read as a double, which is then narrowed. That second rounding is wrong only if the double is a
// midpoint and the text is not, and then the double is first moved one step towards the text.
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

constexpr uint64_t ZERO_CHARACTERS = 0x3030303030303030;
constexpr uint32_t MILLION = 1000000;

// The three characters of each number from 000 to 999, with the first in the lowest byte.
struct triple_table {
    uint32_t of[1000] = {};
    constexpr triple_table() {
        for (uint32_t i = 0; i < 1000; i++) {
            of[i] = (i / 100 | i / 10 % 10 << 8 | i % 10 << 16) | 0x303030;
        }
    }
};
constexpr triple_table triple;

template <typename T> INLINE void write_word(char *out, T characters) {
    memcpy(out, &characters, sizeof characters);
}

INLINE uint64_t six_digits(uint32_t value) {
    return triple.of[value / 1000] | uint64_t(triple.of[value % 1000]) << 24;
}

INLINE char *write_below_million(char *out, uint32_t value) {
    uint64_t digits = six_digits(value);
    unsigned zeros = unsigned(__builtin_ctzll((digits ^ ZERO_CHARACTERS) | uint64_t(1) << 40)) / 8;
    write_word(out, digits >> 8 * zeros);
    return out + 6 - zeros;
}

char *write_from_million(char *out, uint64_t value) {
    uint64_t high = value / MILLION;
    out = high < MILLION ? write_below_million(out, uint32_t(high)) : write_from_million(out, high);
    write_word(out, six_digits(uint32_t(value % MILLION)));
    return out + 6;
}

template <typename T> INLINE char *write_integer(char *out, T value) {
    auto magnitude = uint64_t(+value);
    if constexpr (std::is_signed_v<T>) {
        *out = '-';
        out += value < 0;
        uint64_t sign = 0 - uint64_t(value < 0);
        magnitude = (magnitude ^ sign) - sign;
    }
    return magnitude < MILLION ? write_below_million(out, uint32_t(magnitude))
                               : write_from_million(out, magnitude);
}

template <size_t size> INLINE char *write_text(char *out, const char (&text)[size]) {
    memcpy(out, text, size - 1);
    return out + size - 1;
}

INLINE char *write_exponent(char *out, int exponent) {
    *out++ = 'e';
    *out++ = exponent < 0 ? '-' : '+';
    int magnitude = std::abs(exponent);
    write_word(out, triple.of[magnitude] >> (magnitude < 100 ? 8 : 0));
    return out + 2 + (magnitude >= 100);
}

// A float's digits, with zeros before and after them. Its text is then two slices of this with a point
// between them, wherever the point falls.
template <int width> struct spelling {
    // Where the digits end.
    static constexpr size_t END = width == 9 ? 16 : 32;
    char text[END + 40];
    // The power of ten of the last digit.
    int64_t exponent;
};

// This exponent marks a zero, an infinity or NaN, which have no digits to lay out.
constexpr int64_t NOT_SPELLED = INT32_MAX;

// Each store writes three digits and one spare byte, which the next store overwrites.
INLINE void write_nine(char *out, uint32_t value) {
    uint32_t thousands = value / 1000;
    uint32_t millions = value / MILLION;
    write_word(out, triple.of[millions]);
    write_word(out + 3, triple.of[thousands - 1000 * millions]);
    write_word(out + 6, triple.of[value - 1000 * thousands]);
}

template <int width> INLINE void spell(decimal number, spelling<width> &digits) {
    constexpr size_t END = spelling<width>::END;
    constexpr uint64_t BILLION = 1000000000;
    memset(digits.text, '0', 16);
    if constexpr (width > 9) {
        write_nine(digits.text + END - 18, uint32_t(number.significand / BILLION));
    }
    write_nine(digits.text + END - 9,
               uint32_t(width > 9 ? number.significand % BILLION : number.significand));
    memset(digits.text + END, '0', 16);
    digits.exponent = number.exponent;
}

template <int width> INLINE char *write_slices(char *out, const char *text, int64_t begin, int64_t point) {
    memcpy(out, text + begin, 16);
    out += point - begin;
    *out = '.';
    memcpy(out + 1, text + point, width == 9 ? 16 : 24);
    return out + 1;
}

template <int width> INLINE char *lay_out(char *out, const spelling<width> &digits) {
    uint64_t non_zeros = 0;
    for (size_t at = 0; at < spelling<width>::END; at += 16) {
        non_zeros |= lanes_bits(flags16(lanes_at(digits.text + at)) > '0') << at;
    }
    int64_t first = __builtin_ctzll(non_zeros);
    int64_t end = (__builtin_clzll(non_zeros) ^ 63) + 1;
    int64_t point = int64_t(spelling<width>::END) + digits.exponent;
    if (__builtin_expect(point - first >= -3 && point - first <= 16, true)) {
        out = write_slices<width>(out, digits.text, std::min(first, point - 1), point);
        return out + std::max<int64_t>(end - point, 1);
    }
    out = write_slices<width>(out, digits.text, first, first + 1);
    return write_exponent(out + (end > first + 1 ? end - first - 1 : -1), int(point - first - 1));
}

// The significand may end in zeros.
template <typename T> inline decimal shortest(T value) {
    namespace policy = jkj::dragonbox::policy;
    auto number = jkj::dragonbox::to_decimal(value, policy::sign::ignore, policy::trailing_zero::ignore);
    return {number.significand, number.exponent};
}

bool reads_back(decimal number, const half_type &type, uint16_t half) {
    char text[NUMBER_ROOM];
    uint16_t read;
    parse_half(text, write_exponent(write_integer(text, number.significand), number.exponent), type, &read);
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

// How a type's elements are stored, and what their value and their shortest decimal are.
template <typename T> struct wide_kind {
    using stored = T;
    using spelled = spelling<std::numeric_limits<T>::max_digits10>;
    static T value_of(T element) {
        return element;
    }
    static decimal decimal_of(T element) {
        return shortest(element);
    }
};

// The shortest decimal of each 16-bit float, found on first use and 0 until then. Threads that race for an
// entry store the same value.
using half_table = std::atomic<uint32_t>[HALF_MAGNITUDE + 1];
half_table float16_table, bfloat16_table;

template <const half_type &type, half_table &table> struct half_kind {
    using stored = uint16_t;
    using spelled = spelling<9>;
    static float value_of(uint16_t element) {
        return type.widen(element);
    }
    static decimal decimal_of(uint16_t element) {
        constexpr int exponent_bias = 128;
        auto magnitude = uint16_t(element & HALF_MAGNITUDE);
        uint32_t entry = table[magnitude].load(std::memory_order_relaxed);
        if (entry == 0) {
            decimal number = search_shortest(type, magnitude);
            entry = uint32_t(number.significand) << 8 | uint32_t(number.exponent + exponent_bias);
            table[magnitude].store(entry, std::memory_order_relaxed);
        }
        return {entry >> 8, int(entry & 0xFF) - exponent_bias};
    }
};

using float16_kind = half_kind<float16, float16_table>;
using bfloat16_kind = half_kind<bfloat16, bfloat16_table>;

// Whether the value is finite and not zero. Doubling drops the sign, and subtracting 1 wraps a zero to the
// greatest value, so one comparison tests both.
template <typename T> inline bool has_digits(T value) {
    std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t> bits, infinity_bits;
    const T infinity = std::numeric_limits<T>::infinity();
    memcpy(&bits, &value, sizeof bits);
    memcpy(&infinity_bits, &infinity, sizeof bits);
    return 2 * bits - 1 < 2 * infinity_bits - 1;
}

template <typename Kind> inline void prepare(typename Kind::stored element, typename Kind::spelled &digits) {
    if (__builtin_expect(has_digits(Kind::value_of(element)), true)) {
        spell(Kind::decimal_of(element), digits);
    } else {
        digits.exponent = NOT_SPELLED;
    }
}

template <typename T, int width> inline char *write_float(char *out, T value, const spelling<width> &digits) {
    *out = '-';
    if (__builtin_expect(digits.exponent != NOT_SPELLED, true)) {
        return lay_out(out + std::signbit(value), digits);
    }
    if (value == 0) {
        return write_text(out + std::signbit(value), "0.0");
    }
    if (std::isnan(value)) {
        return write_text(out, "\"NaN\"");
    }
    return value < 0 ? write_text(out, "\"-Infinity\"") : write_text(out, "\"Infinity\"");
}

template <typename Kind> inline char *print_float(char *out, typename Kind::stored element) {
    typename Kind::spelled digits;
    prepare<Kind>(element, digits);
    return write_float(out, Kind::value_of(element), digits);
}

// The digits of a whole batch are written before any are laid out, because the CPU stalls when it loads a
// vector from bytes that it has just stored in smaller parts.
template <typename Kind> inline char *print_floats(char *out, const number_run *run) {
    constexpr size_t BATCH = 64;
    const size_t end = run->end, row = run->row;
    size_t left = run->left;
    for (size_t begin = run->begin; begin < end; begin += BATCH) {
        const auto *elements = static_cast<const typename Kind::stored *>(run->data) + begin;
        size_t count = std::min(end - begin, BATCH);
        typename Kind::spelled batch[BATCH];
        for (size_t i = 0; i < count; i++) {
            prepare<Kind>(elements[i], batch[i]);
        }
        for (size_t i = 0; i < count; i++) {
            out = number_separate(write_float(out, Kind::value_of(elements[i]), batch[i]), &left, row);
        }
    }
    return out;
}

template <typename T> inline char *print_integers(char *out, const number_run *run) {
    const T *elements = static_cast<const T *>(run->data);
    const size_t end = run->end, row = run->row;
    size_t left = run->left;
    for (size_t i = run->begin; i < end; i++) {
        out = number_separate(write_integer(out, elements[i]), &left, row);
    }
    return out;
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

#define FLOAT_PRINTERS(name, kind)                                                                           \
    FLATTEN char *number_print_##name(char *out, kind::stored value) {                                       \
        return print_float<kind>(out, value);                                                                \
    }                                                                                                        \
    FLATTEN char *number_run_##name(char *out, const number_run *run) {                                      \
        return print_floats<kind>(out, run);                                                                 \
    }
FLOAT_PRINTERS(float64, wide_kind<double>)
FLOAT_PRINTERS(float32, wide_kind<float>)
FLOAT_PRINTERS(float16, float16_kind)
FLOAT_PRINTERS(bfloat16, bfloat16_kind)

#define INTEGER_RUNS(bits)                                                                                   \
    char *number_run_int##bits(char *out, const number_run *run) {                                           \
        return print_integers<int##bits##_t>(out, run);                                                      \
    }                                                                                                        \
    char *number_run_uint##bits(char *out, const number_run *run) {                                          \
        return print_integers<uint##bits##_t>(out, run);                                                     \
    }
INTEGER_RUNS(8)
INTEGER_RUNS(16)
INTEGER_RUNS(32)
INTEGER_RUNS(64)

char *number_print_uint64(char *out, uint64_t value) {
    return write_integer(out, value);
}

char *number_print_int64(char *out, int64_t value) {
    return write_integer(out, value);
}
