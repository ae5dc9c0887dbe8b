// A text file as a string tensor, and what a pipeline does with one.
#include "server/formats/json/print.h"
#include "server/text/lines.h"
#include "tensord/strings.h"
#include "tests/unit/support/binary_files.h"
#include "tests/unit/support/calls.h"
#include "tests/unit/support/support.h"

#define TEXT(literal) literal, sizeof(literal) - 1

// The file is in a scope that closes, so the strings are valid only if their memory was kept.
static td_tensor lines_of(td_context *context, const char *text, size_t size) {
    td_scope scope = td_scope_open(context);
    const char *file = td_copy_text(context, text, size);
    td_tensor lines;
    assert_true(text_lines_as_strings(context, (const uint8_t *)file, size, &lines));
    td_retain(lines.buffer);
    td_scope_close(context, scope);
    return lines;
}

static void assert_prints(td_context *context, td_tensor tensor, const char *expected) {
    reply out = {0};
    assert_true(json_print_data(context, &tensor, JSON_NESTED, SIZE_MAX, &out));
    assert_string_equal(reply_as_text(context, &out), expected);
}

CONTEXT_TEST(marks_and_line_endings_give_the_clean_files_result) {
    const char *clean = "[\"a\",\"\",\" b\"]";
    assert_prints(context, lines_of(context, TEXT("a\n\n b\n")), clean);
    assert_prints(context, lines_of(context, TEXT("a\n\n b")), clean);
    assert_prints(context, lines_of(context, TEXT("a\r\r b\r")), clean);
    assert_prints(context, lines_of(context, TEXT("\357\273\277a\r\n\r\n b\r\n")), clean);
    assert_prints(context, lines_of(context, TEXT("\377\376a\0\r\0\n\0\r\0\n\0 \0b\0")), clean);
    assert_prints(context, lines_of(context, TEXT("")), "[]");
    assert_prints(context, lines_of(context, TEXT("\357\273\277")), "[]");
    assert_prints(context, lines_of(context, TEXT("\n")), "[\"\"]");
}

CONTEXT_TEST(lines_hold_any_bytes) {
    assert_prints(context, lines_of(context, TEXT("\303\251\t\"\nab\0\n\377\nNaN")),
                  "[\"\303\251\\t\\\"\",\"ab\\u0000\",{\"b64\":\"/w==\"},\"NaN\"]");
}

CONTEXT_TEST(gather_shares_the_rows_that_it_takes) {
    td_tensor lines = lines_of(context, TEXT("cat\ndog\nbird\n"));
    td_values inputs = {0};
    add_tensor(context, &inputs, "x", lines);
    add_tensor(context, &inputs, "indices",
               tensor_of(context, TD_INT64, 2, (int64_t[]){2, 1}, (int64_t[]){-1, 0}));
    td_values results = call_op(context, "gather", &inputs);
    td_tensor y = result_named(&results, "y");
    assert_prints(context, y, "[[\"bird\"],[\"cat\"]]");
    assert_ptr_equal(td_string_at(&y, 0).data, td_string_at(&lines, 2).data);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        context_test(marks_and_line_endings_give_the_clean_files_result),
        context_test(lines_hold_any_bytes),
        context_test(gather_shares_the_rows_that_it_takes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
