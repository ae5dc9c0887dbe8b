#include "tests/unit/support/binary_files.h"
#include "tests/unit/support/calls.h"
#include "tests/unit/support/sparse.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#define BANNER "%%MatrixMarket matrix "
#define REAL BANNER "coordinate real general\n"
#define INTEGER BANNER "coordinate integer general\n"
#define ARRAY BANNER "array real general\n"

static byte_span span_of(td_context *context, const char *text) {
    return span_copy(context, text, strlen(text));
}

// The file as identity writes it back.
static const char *rewritten(td_context *context, byte_span file) {
    call_request request = text_request("identity", "", "");
    request.body = file.data;
    request.body_size = file.size;
    reply out = successful_call(context, &request);
    assert_string_equal(out.media_type, "text/x-matrix-market");
    return reply_as_text(context, &out);
}

CONTEXT_TEST(reads_every_kind) {
    const char *const cases[][2] = {
        {BANNER "coordinate double general\n2 3 2\n2 3 1.5\n1 1 -2", REAL "2 3 2\n2 3 1.5\n1 1 -2.0\n"},
        {BANNER "array float general\n1 1\n0.1", ARRAY "1 1\n0.1\n"},
        {BANNER "coordinate pattern symmetric\n2 2 2\n1 1\n2 1", REAL "2 2 3\n1 1 1.0\n2 1 1.0\n1 2 1.0\n"},
        {BANNER "coordinate real hermitian\n2 2 1\n1 2 3", REAL "2 2 2\n1 2 3.0\n2 1 3.0\n"},
        {BANNER "coordinate integer skew-symmetric\n2 2 2\n2 1 9223372036854775807\n2 2 0",
         INTEGER "2 2 3\n2 1 9223372036854775807\n2 2 0\n1 2 -9223372036854775807\n"},
        {BANNER "array unsigned-integer general\n1 1\n18446744073709551615",
         BANNER "array unsigned-integer general\n1 1\n18446744073709551615\n"},
        {BANNER "array real symmetric\n2 2\n1\n2\n3", ARRAY "2 2\n1.0\n2.0\n2.0\n3.0\n"},
        {BANNER "array real skew-symmetric\n2 2\n2", ARRAY "2 2\n0.0\n2.0\n-2.0\n0.0\n"},
        {ARRAY "9 1\n+1\n.5\n-5.\n1.5D+02\n+25d-1\n007\nNaN\n-Inf\n+INFINITY",
         ARRAY "9 1\n1.0\n0.5\n-5.0\n150.0\n2.5\n7.0\nnan\n-inf\ninf\n"},
        {BANNER "array real skew-symmetric\n2 2\n0", ARRAY "2 2\n0.0\n0.0\n0.0\n0.0\n"},
        {ARRAY "9223372036854775807 0", ARRAY "9223372036854775807 0\n"},
        {REAL "9223372036854775807 1 1\n9223372036854775807 +01 0",
         REAL "9223372036854775807 1 1\n9223372036854775807 1 0.0\n"},
        {"% by me\n%MatrixMarket matrix coordinate real general\n2 2 1 % size\n% a\n1 2 3% b\n% c",
         REAL "2 2 1\n1 2 3.0\n"},
        {REAL "3 4 0", REAL "3 4 0\n"},
    };
    for (size_t i = 0; i < TD_COUNT(cases); i++) {
        assert_string_equal(rewritten(context, span_of(context, cases[i][0])), cases[i][1]);
    }
}

CONTEXT_TEST(counts_from_0_and_turns_columns_into_rows) {
    td_values sparse = decode_with(context, &format_mtx, span_of(context, REAL "2 3 2\n2 3 1\n1 2 1"));
    assert_result(&sparse, "indices", INDICES(context, 2, 1, 2, 0, 1));
    assert_result(&sparse, "shape", LIST(context, 2, 3));
    td_values dense = decode_with(context, &format_mtx, span_of(context, ARRAY "2 3\n1\n4\n2\n5\n3\n6"));
    assert_result(&dense, "",
                  tensor_of(context, TD_FLOAT64, 2, (int64_t[]){2, 3}, (double[]){1, 2, 3, 4, 5, 6}));
}

static bool read_integers(td_context *context, const char *text, td_dtype dtype, td_tensor *tensor) {
    td_values values = decode_with(context, &format_mtx, span_of(context, text));
    const td_literal *literal = values.items[values.count / 2].literal;
    assert_non_null(literal);
    return literal->read(context, literal, "x", dtype, tensor);
}

CONTEXT_TEST(integers_take_the_dtype_that_is_asked_for) {
    const char *skew = BANNER "coordinate integer skew-symmetric\n3 3 2\n2 1 5\n3 1 -128";
    td_tensor read;
    assert_true(read_integers(context, skew, TD_FLOAT32, &read));
    td_tensor floats = tensor_of(context, TD_FLOAT32, 1, &(int64_t){4}, (float[]){5, -128, -5, 128});
    assert_tensors_equal(&read, &floats);
    assert_true(read_integers(context, BANNER "array integer skew-symmetric\n2 2\n7", TD_INT16, &read));
    td_tensor shorts = tensor_of(context, TD_INT16, 2, (int64_t[]){2, 2}, (int16_t[]){0, -7, 7, 0});
    assert_tensors_equal(&read, &shorts);
    assert_false(read_integers(context, skew, TD_INT8, &read));
    assert_error(context, TD_INVALID_ARGUMENT,
                 "line 4: the matrix is skew-symmetric, but the negative of `-128`");
    assert_false(read_integers(context, INTEGER "1 1 1\n1 1 300", TD_UINT8, &read));
    assert_error(context, TD_INVALID_ARGUMENT, "line 3: x holds 300, which does not fit in uint8");
}

CONTEXT_TEST(names_the_fault_and_its_line) {
    const char *const cases[][2] = {
        {"%%Matrix market\n1 1", "line 1: expected a banner"},
        {BANNER "array real\n1 1\n1", "line 1: expected general, symmetric"},
        {BANNER "array real general x\n1 1\n1", "`x` follows the banner"},
        {BANNER "array pattern general\n1 1", "cannot be a pattern"},
        {REAL "% only", "line 2: the file ends before its size line"},
        {REAL "2 2\n", "line 2: the size line must be `rows columns entries`"},
        {REAL "-2 2 0\n", "but it is `-2 2 0`"},
        {ARRAY "2 2 4\n", "must be `rows columns`"},
        {ARRAY "4294967296 4294967296\n", "no file holds an array"},
        {BANNER "array real symmetric\n2 3\n", "must be square"},
        {REAL "2 2 1\r\n1 1 1\r\r2 2 2\n", "line 5: `2 2 2` is one entry too many"},
        {REAL "2 2 9223372036854775807\n1 1 1", "line 3: the file ends after 1 of the 9223372036854775807"},
        {BANNER "array real symmetric\n3000000000 3000000000\n1", "after 1 of the 4500000001500000000"},
        {REAL "2 2 1\n0 1 1", "line 3: the row is 0, but Matrix Market counts from 1"},
        {REAL "2 2 1\n1 3 1", "the column is 3, but the size line gives 2 columns"},
        {REAL "2 2 1\n18446744073709551617 1 1", "the row is `18446744073709551617`"},
        {REAL "2 2 1\n1.000 1 1", "the row is `1.000`, but must be in plain digits"},
        {REAL "2 2 1\n1,1,1", "put spaces between columns"},
        {REAL "2 2 2\n1 1\n2 2 2", "line 3: `1 1` has too few columns"},
        {REAL "2 2 1\n1 1 1 0", "`1 1 1 0` has too many columns"},
        {BANNER "coordinate pattern general\n2 2 1\n1 1 1", "as the banner says pattern"},
        {ARRAY "2 2\n1 2\n3 4", "one value a line"},
        {REAL "2 2 1\n1 1 1,5", "`1,5` is not a number; write a decimal comma as a point"},
        {REAL "2 2 1\n1 1 \xE2\x88\x92.5", "`\\xe2\\x88\\x92.5` is not a number; write digits, signs"},
        {REAL "2 2 1\n1 1 true", "`true` is not a number"},
        {REAL "2 2 1\n1 1 \"inf\"", "is not a number"},
        {REAL "2 2 1\n1 1 infd", "`infd` is not a number"},
        {REAL "2 2 1\n1 1 1D", "`1D` is not a number"},
        {REAL "2 2 1\n1 1 1e999", "overflows float64"},
        {INTEGER "2 2 1\n1 1 1.5", "is not an integer, as int64 needs; write real in the banner"},
        {INTEGER "2 2 1\n1 1 9223372036854775808", "write unsigned-integer in the banner"},
        {BANNER "coordinate real skew-symmetric\n2 2 1\n1 1 1", "is on the diagonal"},
        {BANNER "array integer skew-symmetric\n2 2\n-9223372036854775808", "does not fit in int64"},
        {BANNER "coordinate real symmetric\n2 2 2\n2 1 1\n1 2 1",
         "line 4: the entries now lie on both sides"},
    };
    for (size_t i = 0; i < TD_COUNT(cases); i++) {
        assert_decode_fails(context, &format_mtx, span_of(context, cases[i][0]), TD_MALFORMED_BODY,
                            cases[i][1]);
    }
    assert_decode_fails(context, &format_mtx, span_of(context, BANNER "array complex general\n1 1\n1 0"),
                        TD_UNSUPPORTED_FORMAT, "complex matrices");
    assert_decode_fails(context, &format_mtx,
                        span_of(context, "%%MatrixMarket vector array real general\n1\n1"),
                        TD_UNSUPPORTED_FORMAT, "vector files");
    assert_decode_fails(context, &format_mtx, span_copy(context, "\xFF\xFE%\0\n\0\0\xD8", 8),
                        TD_MALFORMED_BODY, "line 2: the UTF-16 text holds half of a surrogate pair");
}

static byte_span as_utf16(td_context *context, byte_span ascii, bool big_endian) {
    size_t size = 2 * (ascii.size + 1);
    uint8_t *wide = td_allocate_zeroed(context, size, 1);
    assert_non_null(wide);
    wide[big_endian] = 0xFF;
    wide[!big_endian] = 0xFE;
    for (size_t i = 0; i < ascii.size; i++) {
        wide[2 * (i + 1) + big_endian] = ascii.data[i];
    }
    return (byte_span){wide, size, NULL};
}

// The same file with other line ends, spacing, letter case and encoding.
static byte_span as_saved(td_context *context, test_random *random, const char *clean) {
    static const char *const ends[] = {"\n",    "\r\n", "\r",      "\r\r\n",
                                       " \n\n", "\n\t", "\n \n  ", "\n%1 1 1\n"};
    static const char *const gaps[] = {" ", "\t", "   ", " \t "};
    const char *end = ends[random_bits(random) % TD_COUNT(ends)];
    const char *gap = gaps[random_bits(random) % TD_COUNT(gaps)];
    bool upper = random_bits(random) % 2;
    size_t length = strlen(clean) - random_bits(random) % 2;
    char *text = td_allocate(context, length + 2, 8);
    assert_non_null(text);
    char *out = stpcpy(text, random_bits(random) % 2 ? "\r\n " : "");
    for (size_t i = 0; i < length; i++) {
        char same[] = {(char)(upper ? toupper(clean[i]) : clean[i]), '\0'};
        const char *spaced = clean[i] == ' ' ? gap : same;
        out = stpcpy(out, clean[i] == '\n' ? end : spaced);
    }
    byte_span file = span_of(context, text);
    uint64_t encoding = random_bits(random) % 8;
    if (encoding < 4) {
        return as_utf16(context, file, encoding & 1);
    }
    return encoding == 4 ? span_join(context, span_of(context, "\xEF\xBB\xBF"), file) : file;
}

static char *long_file(td_context *context, test_random *random, int entries) {
    char *text = td_allocate(context, (size_t)entries + 2, 64);
    assert_non_null(text);
    char *out = text + snprintf(text, 128, "%s999 99999 %d\n", INTEGER, entries);
    for (int i = 0; i < entries; i++) {
        out += snprintf(out, 64, "%" PRId64 " %" PRId64 " %" PRId64 "\n", random_between(random, 1, 999),
                        random_between(random, 1, 99999), (int64_t)random_bits(random) >> i % 64);
    }
    return text;
}

static void a_file_reads_the_same_however_it_was_saved(void **state) {
    (void)state;
    test_random random = {1};
    for (int round = 0; round < 600; round++) {
        td_context *context = random_context(&random);
        const char *clean = long_file(context, &random, round % 20 ? round % 7 : 20000);
        assert_string_equal(rewritten(context, as_saved(context, &random, clean)), clean);
        test_context_free(context);
    }
}

CONTEXT_TEST(the_earliest_of_many_faults_wins) {
    char *text = long_file(context, &(test_random){2}, 60000);
    int line = 1;
    for (char *at = text; (at = strchr(at, '\n')) && at[1]; at++) {
        if (++line >= 25000 && line % 100 == 0) {
            at[1] = 'x';
        }
    }
    assert_decode_fails(context, &format_mtx, span_of(context, text), TD_MALFORMED_BODY,
                        "line 25000: the row");
}

static td_tensor values_of(td_context *context, const char *text) {
    td_values values = decode_with(context, &format_mtx, span_of(context, text));
    td_tensor tensor;
    assert_true(td_value_read(context, &values.items[values.count / 2], &tensor));
    return tensor;
}

static void check_triangle(td_context *context, int side, bool skew, bool is_array) {
    char *text = td_allocate(context, (size_t)side * (size_t)side + 8, 16);
    int64_t *expected = td_allocate_zeroed(context, (size_t)side * (size_t)side, sizeof *expected);
    int listed = side * (side + (skew ? -1 : 1)) / 2;
    assert_true(text && expected);
    char *out = text + snprintf(text, 100, "%s%s integer %ssymmetric\n%d %d %.0d\n", BANNER,
                                is_array ? "array" : "coordinate", skew ? "skew-" : "", side, side,
                                is_array ? 0 : listed);
    for (int column = 0, value = 1, mirrored = listed; column < side; column++) {
        for (int row = column + skew; row < side; row++, value++) {
            out += is_array ? 0 : snprintf(out, 16, "%d %d ", row + 1, column + 1);
            out += snprintf(out, 16, "%d\n", value);
            expected[is_array ? row * side + column : value - 1] = value;
            if (row != column) {
                expected[is_array ? column * side + row : mirrored++] = skew ? -value : value;
            }
        }
    }
    td_tensor read = values_of(context, text);
    assert_int_equal(read.count, side * side - (skew && !is_array ? side : 0));
    assert_memory_equal(read.data, expected, td_tensor_bytes(&read));
}

CONTEXT_TEST(a_triangle_gives_the_whole_matrix) {
    const int sides[] = {2, 3, 32, 33, 300};
    for (size_t i = 0; i < 4 * TD_COUNT(sides); i++) {
        check_triangle(context, sides[i / 4], i & 1, i & 2);
    }
}

CONTEXT_TEST(every_dtype_reads_back_with_equal_values) {
    test_random random = {3};
    for (td_dtype dtype = 0; td_dtype_in(dtype, TD_NUMERIC); dtype++) {
        td_values results = {0};
        add_tensor(context, &results, "y", random_tensor(context, &random, dtype, 2, (int64_t[]){70, 90}));
        reply out = encode_with(context, &format_mtx, &results);
        td_tensor read = values_of(context, reply_as_text(context, &out));
        td_tensor expected;
        assert_true(td_tensor_convert(context, "y", &results.items[0].tensor, read.dtype, &expected));
        for (size_t i = 0; read.dtype == TD_FLOAT64 && i < expected.count; i++) {
            double *value = (double *)expected.data + i;
            *value = isnan(*value) ? (double)NAN : *value;
        }
        assert_tensors_equal(&read, &expected);
    }
}

CONTEXT_TEST(writes_only_a_sound_matrix) {
    const struct {
        const char *body;
        td_code code;
        const char *text;
    } cases[] = {
        {"[1,2]", TD_NOT_ACCEPTABLE, "mtx holds one tensor of rank 2"},
        {"{\"indices\":[[0,0,0]],\"values\":[1],\"shape\":[1,1,1]}", TD_NOT_ACCEPTABLE, "indices [n,2]"},
        {"{\"indices\":[[0,0]],\"values\":[1,2],\"shape\":[1,1]}", TD_NOT_ACCEPTABLE, "values [n]"},
        {"{\"indices\":[[0,1]],\"values\":[1],\"shape\":[1,1]}", TD_NOT_ACCEPTABLE, "indices"},
        {"{\"indices\":[[0,0]],\"values\":[1],\"shape\":[1,-1]}", TD_NOT_ACCEPTABLE, "cannot be negative"},
    };
    for (size_t i = 0; i < TD_COUNT(cases); i++) {
        call_request request = text_request("identity", "format=mtx", cases[i].body);
        assert_false(call_run(context, &request, &(reply){0}, &(call_times){0}));
        assert_error(context, cases[i].code, cases[i].text);
    }
}

CONTEXT_TEST(survives_each_failing_allocation) {
    byte_span file = span_of(context, BANNER "coordinate integer symmetric\n2 2 1\n2 1 5");
    test_host *host = test_host_of(context);
    size_t failures = 0;
    for (bool done = false; !done; failures += !done) {
        decoder in = decoder_for(context);
        td_tensor read;
        host->allocations = 0;
        host->fail_at = failures + 1;
        done = format_mtx.decode(&in, file) &&
               in.values.items[1].literal->read(context, in.values.items[1].literal, "x", TD_INT8, &read);
        assert_int_equal(context->error.code, done ? TD_OK : TD_OVERLOADED);
        context->error = (td_error){0};
    }
    assert_true(failures > 5);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_every_kind),
        cmocka_unit_test(counts_from_0_and_turns_columns_into_rows),
        cmocka_unit_test(integers_take_the_dtype_that_is_asked_for),
        cmocka_unit_test(names_the_fault_and_its_line),
        cmocka_unit_test(a_file_reads_the_same_however_it_was_saved),
        cmocka_unit_test(the_earliest_of_many_faults_wins),
        cmocka_unit_test(a_triangle_gives_the_whole_matrix),
        cmocka_unit_test(every_dtype_reads_back_with_equal_values),
        cmocka_unit_test(writes_only_a_sound_matrix),
        cmocka_unit_test(survives_each_failing_allocation),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
