// Numbers to and from decimal text. Nothing here allocates or follows the locale, and any thread may call it.
#ifndef SERVER_TEXT_NUMBER_H
#define SERVER_TEXT_NUMBER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    // Just past the number, or NULL where the text does not start with one.
    const char *end;
    // The number is finite and too large for the type. The value is then an infinity.
    bool overflow;
} number_parsed;

// Each reads the longest number at the start of [text, end) and rounds it once, to nearest with ties to even.
// The grammar is wider than JSON's: `01`, `.5`, `5.`, and `inf`, `infinity` and `nan` in any letter case are
// numbers too. A leading `+` or space is not. A number too small for the type is a zero with its sign.
number_parsed number_parse_float64(const char *text, const char *end, double *value);
number_parsed number_parse_float32(const char *text, const char *end, float *value);
number_parsed number_parse_float16(const char *text, const char *end, uint16_t *bits);
number_parsed number_parse_bfloat16(const char *text, const char *end, uint16_t *bits);

// No number's text is longer than NUMBER_MAX_TEXT, but printing may write to all of NUMBER_ROOM bytes.
#define NUMBER_MAX_TEXT 24
#define NUMBER_ROOM 48

// Each writes unterminated text and returns its end. A float is the shortest text that reads back to the same
// value of its type, laid out as by Python's repr: 2.0, -0.0, 6e-07, 1e+16. The others are "NaN", "Infinity"
// and "-Infinity", with the quotes.
char *number_print_float64(char *out, double value);
char *number_print_float32(char *out, float value);
char *number_print_float16(char *out, uint16_t value);
char *number_print_bfloat16(char *out, uint16_t value);
char *number_print_int64(char *out, int64_t value);
char *number_print_uint64(char *out, uint64_t value);

// Elements [begin, end) of a matrix whose rows have `row` elements. The first one's row has `left` to go.
typedef struct {
    const void *data;
    size_t begin, end;
    size_t row, left;
} number_run;

// What follows an element of a run: a comma, or `],[` after a row. `left` counts down the row's elements.
static inline char *number_separate(char *out, size_t *left, size_t row) {
    if (--*left > 0) {
        *out = ',';
        return out + 1;
    }
    *left = row;
    memcpy(out, "],[", 4);
    return out + 3;
}

// Each prints a run's elements as above, with what follows each, about twice as fast as one by one.
typedef char *number_run_printer(char *out, const number_run *run);
number_run_printer number_run_float64, number_run_float32, number_run_float16, number_run_bfloat16;
number_run_printer number_run_int8, number_run_int16, number_run_int32, number_run_int64;
number_run_printer number_run_uint8, number_run_uint16, number_run_uint32, number_run_uint64;

#ifdef __cplusplus
}
#endif

#endif
