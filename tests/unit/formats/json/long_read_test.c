// Text that is long enough for the fast lane of the second pass, and for the censuses of the first.
#include "tests/unit/formats/json/read_support.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define TOKEN_ROOM 96
#define PIECE ((size_t)64 << 10)

typedef char token_text[TOKEN_ROOM];

// A tensor object with the tokens in matrices of `rows` by `row`.
static char *write_tensor(td_context *context, td_dtype dtype, token_text *tokens, size_t count, size_t rows,
                          size_t row, const char *space) {
    char *text = td_allocate(context, count + 1, TOKEN_ROOM + 16);
    char *out = text + sprintf(text, "{\"dtype\":\"%s\",\"data\":[[[", td_dtype_name(dtype));
    for (size_t i = 0; i < count; i++) {
        int depth = ((i + 1) % row == 0) + ((i + 1) % (rows * row) == 0);
        out = stpcpy(out, tokens[i]);
        out += i + 1 < count ? sprintf(out, "%.*s,%s%.*s", depth, "]]", space, depth, "[[")
                             : sprintf(out, "]]]}");
    }
    return text;
}

static char *write_randomly(td_context *context, test_random *random, td_dtype dtype, token_text *tokens,
                            size_t count) {
    static const char *const spaces[] = {"", "", " ", "\n  "};
    static const size_t lengths[] = {1, 2, 3, 20};
    return write_tensor(context, dtype, tokens, count, lengths[random_bits(random) % 4],
                        lengths[random_bits(random) % 4], spaces[random_bits(random) % 4]);
}

// Up to 40 digits, at or beside a float32 or the midpoint of two.
static void write_float(test_random *random, char *token) {
    int spread = random_bits(random) % 4 ? 12 : 70;
    float near = ldexpf((float)random_between(random, -(1 << 24), 1 << 24),
                        (int)random_between(random, -spread, spread) - 24);
    double value = random_bits(random) % 2 ? near : ((double)near + nextafterf(near, 0)) / 2;
    int digits = (int)random_between(random, 0, random_bits(random) % 4 ? 19 : 40);
    if (random_bits(random) % 2) {
        (void)snprintf(token, TOKEN_ROOM, "%.*f", digits, value);
    } else {
        (void)snprintf(token, TOKEN_ROOM, random_bits(random) % 2 ? "%.*g" : "%.*E", digits, value);
    }
}

static void reads_floats_as_the_c_library_does(void **state) {
    static const char *const odd[] = {"-0.0", "0", "-0", "1e5", "1e-7", "25e-001", "1E+0", "Infinity"};
    static token_text tokens[3600];
    test_random random = {1};
    for (int round = 0; round < 40; round++) {
        for (size_t i = 0; i < TD_COUNT(tokens); i++) {
            write_float(&random, tokens[i]);
        }
        for (size_t i = 0; i < TD_COUNT(odd); i++) {
            (void)sprintf(tokens[random_bits(&random) % TD_COUNT(tokens)], "%s", odd[i]);
        }
        const float *singles =
            tensor_in(*state, write_randomly(*state, &random, TD_FLOAT32, tokens, TD_COUNT(tokens))).data;
        const double *doubles =
            tensor_in(*state, write_randomly(*state, &random, TD_FLOAT64, tokens, TD_COUNT(tokens))).data;
        for (size_t i = 0; i < TD_COUNT(tokens); i++) {
            assert_memory_equal(&singles[i], &(float){strtof(tokens[i], NULL)}, sizeof(float));
            assert_memory_equal(&doubles[i], &(double){strtod(tokens[i], NULL)}, sizeof(double));
        }
        td_scope_discard(*state, 0);
    }
}

// A tensor of one element is too short for the fast lane, so it shows what the careful one makes of a token.
static void check_among_others(td_context *context, test_random *random, td_dtype dtype, const char *token) {
    static token_text tokens[3600];
    const size_t index = 100 + random_bits(random) % 3000, size = td_dtype_size(dtype);
    for (size_t i = 0; i < TD_COUNT(tokens); i++) {
        memcpy(tokens[i], "1", 2);
    }
    (void)sprintf(tokens[index], "%s", token);
    const char *single = write_tensor(context, dtype, &tokens[index], 1, 1, 1, "");
    const char *many = write_randomly(context, random, dtype, tokens, TD_COUNT(tokens));
    td_values alone;
    if (read_all(context, single, strlen(single), &alone)) {
        assert_memory_equal((const char *)tensor_in(context, many).data + index * size,
                            alone.items[0].tensor.data, size);
    } else {
        assert_error(context, TD_MALFORMED_BODY, "");
        assert_refused(context, many, TD_MALFORMED_BODY, "at byte");
    }
    td_scope_discard(context, 0);
}

static void treats_a_token_among_many_as_it_does_alone(void **state) {
    static const char *const tokens[] = {"0",
                                         "-0",
                                         "2",
                                         "-1",
                                         "127",
                                         "128",
                                         "-128",
                                         "-129",
                                         "255",
                                         "256",
                                         "65536",
                                         "2147483648",
                                         "-2147483648",
                                         "1.0",
                                         "1.5",
                                         "0.333",
                                         "10e-1",
                                         "1e2",
                                         "1e39",
                                         "1e100",
                                         "true",
                                         "false",
                                         "NaN",
                                         "\"-Infinity\"",
                                         "123456789012345",
                                         "1234567890123456",
                                         "-9223372036854775808",
                                         "9223372036854775808",
                                         "18446744073709551615",
                                         "18446744073709551616",
                                         "10000000000000000000000000000000",
                                         "10000000000000000000000000000000.5",
                                         "0.00000000000000000000000000000125",
                                         "01",
                                         "-01",
                                         "00.5",
                                         "1.",
                                         ".5",
                                         "-.5",
                                         "-",
                                         "--1",
                                         "+1",
                                         "1-2",
                                         "1e",
                                         "1e+",
                                         "1e+-1",
                                         "1.e5",
                                         "1.2.3",
                                         "1 2",
                                         "1x",
                                         "1/",
                                         "1:",
                                         "tru",
                                         "truee",
                                         "x",
                                         "/",
                                         "\0011",
                                         "\xB1",
                                         "1\xB1"};
    test_random random = {2};
    for (size_t i = 0; i < TD_COUNT(tokens); i++) {
        for (int dtype = 0; td_dtype_in(dtype, TD_NUMERIC); dtype++) {
            check_among_others(*state, &random, (td_dtype)dtype, tokens[i]);
        }
    }
}

// Repeats the row to fill `size` bytes.
static char *write_rows(char *out, const char *row, size_t size) {
    for (size_t done = 0; done < size; done += strlen(row)) {
        out = stpcpy(out, row);
    }
    return out;
}

static void finds_the_deciding_element_and_the_end_in_any_piece(void **state) {
    static const struct {
        const char *text;
        td_dtype dtype;
    } cases[] = {{"true", TD_BOOL}, {"7", TD_INT64}, {"1e2", TD_FLOAT64}, {"9223372036854775808", TD_UINT64}};
    static const char row[] = "[true,false],   ";
    char *text = test_malloc(12 * PIECE);
    for (int round = 0; round < 96; round++) {
        // The element steps across the border between the third piece and the fourth.
        char *out = write_rows(stpcpy(text, "{\"x\":["), row, 3 * PIECE - 32);
        out += sprintf(out, "%*s[%s,true],", 10 + round / 4, "", cases[round % 4].text);
        out = write_rows(out, row, 2 * PIECE);
        out = write_rows(stpcpy(out, "[true,true]],\"y\":["), "[0.5,1],", 4 * PIECE);
        (void)sprintf(out, "[1,1]]}");
        td_values values;
        assert_true(read_all(*state, text, strlen(text), &values));
        assert_int_equal(values.items[0].tensor.dtype, cases[round % 4].dtype);
        assert_int_equal(values.items[0].tensor.shape[0], 5 * PIECE / 16);
        assert_int_equal(values.items[1].tensor.shape[0], 4 * PIECE / 8 + 1);
        td_scope_discard(*state, 0);
    }
    test_free(text);
}

static void refuses_a_faulty_row_in_a_later_piece(void **state) {
    static const char *const rows[] = {"[1],",    "[1,2,3],", "[[1,2]],", "[1,2]",
                                       "[1,2],,", "1,2],",    "[1,2],{",  "[1,2], x[1,2],"};
    char *text = test_malloc(7 * PIECE);
    for (size_t i = 0; i < TD_COUNT(rows); i++) {
        char *out = stpcpy(write_rows(stpcpy(text, "["), "[10,20],", 3 * PIECE + 800), rows[i]);
        (void)sprintf(write_rows(out, "[10,20],", 3 * PIECE), "[1,2]]");
        assert_refused(*state, text, TD_MALFORMED_BODY, "(at byte 1974");
    }
    test_free(text);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        context_test(reads_floats_as_the_c_library_does),
        context_test(treats_a_token_among_many_as_it_does_alone),
        context_test(finds_the_deciding_element_and_the_end_in_any_piece),
        context_test(refuses_a_faulty_row_in_a_later_piece),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
