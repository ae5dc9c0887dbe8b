#include "tests/unit/support/support.h"

static void a_scope_frees_all_but_what_is_retained(void **state) {
    td_context *context = *state;
    assert_non_null(td_allocate(context, 10, 1));
    size_t outer = test_host_of(context)->used;
    td_scope scope = td_scope_open(context);
    assert_non_null(td_allocate(context, 5000, 1));
    td_buffer *kept = td_buffer_of(td_allocate(context, 1000, 1));
    td_free(context, td_allocate(context, 7000, 1));
    td_retain(kept);
    td_scope_close(context, scope);
    td_scope_close(context, scope);
    assert_int_equal(test_host_of(context)->used, outer + 1000 + TD_ALIGNMENT);
    td_release(context, kept);
    assert_int_equal(test_host_of(context)->used, outer);
}

static void discarding_frees_retained_buffers_too(void **state) {
    td_context *context = *state;
    td_retain(td_buffer_of(td_allocate(context, 1000, 1)));
    td_scope_discard(context, 0);
    assert_int_equal(test_host_of(context)->used, 0);
    assert_null(context->buffers);
}

static void resizing_keeps_the_bytes_and_the_place_in_the_scope(void **state) {
    td_context *context = *state;
    char *outer = td_copy_text(context, "outer", 5);
    td_scope scope = td_scope_open(context);
    assert_non_null(td_resize(context, td_allocate(context, 10, 1), 20, 1));
    outer = td_resize(context, outer, 1000, 1);
    assert_null(td_resize(context, outer, SIZE_MAX / 8, 1));
    td_scope_close(context, scope);
    assert_string_equal(outer, "outer");
    assert_int_equal(test_host_of(context)->used, 1000 + TD_ALIGNMENT);
}

static void sizes_that_overflow_are_refused(void **state) {
    td_context *context = *state;
    assert_null(td_allocate(context, SIZE_MAX / 4 + 1, 4));
    assert_error(context, TD_TOO_LARGE, "max_memory");
    assert_null(td_allocate(context, SIZE_MAX - 8, 1));
    assert_error(context, TD_TOO_LARGE, "max_memory");
    td_tensor tensor;
    assert_false(td_tensor_new(context, TD_INT64, 2, (int64_t[]){1LL << 31, 1LL << 31}, &tensor));
    assert_error(context, TD_TOO_LARGE, "int64 [2147483648,2147483648] overflows");
    assert_true(td_tensor_new(context, TD_INT64, 3, (int64_t[]){1LL << 40, 1LL << 40, 0}, &tensor));
    assert_int_equal(tensor.count, 0);
    assert_false(td_tensor_new(context, TD_INT64, 2, (int64_t[]){0, -1}, &tensor));
    assert_error(context, TD_INVALID_ARGUMENT, "negative");
}

static void count_visits(void *argument, size_t begin, size_t end) {
    uint8_t *visits = argument;
    for (size_t at = begin; at < end; at++) {
        visits[at] += begin % 7 == 0 && end - begin <= 7 ? 1 : 100;
    }
}

static void pieces_cover_each_item_once(void **state) {
    for (size_t total = 0; total < 40; total++) {
        uint8_t visits[41] = {0};
        assert_true(td_parallel(*state, total, 7, count_visits, visits));
        for (size_t at = 0; at < sizeof visits; at++) {
            assert_int_equal(visits[at], at < total);
        }
    }
}

static void a_cancelled_job_runs_no_piece(void **state) {
    td_context *context = *state;
    uint8_t visits[20] = {0};
    context->cancel = TD_DEADLINE_EXCEEDED;
    assert_false(td_parallel(context, sizeof visits, 7, count_visits, visits));
    assert_error(context, TD_DEADLINE_EXCEEDED, "cancelled");
    assert_memory_equal(visits, (uint8_t[20]){0}, sizeof visits);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        context_test(a_scope_frees_all_but_what_is_retained),
        context_test(discarding_frees_retained_buffers_too),
        context_test(resizing_keeps_the_bytes_and_the_place_in_the_scope),
        context_test(sizes_that_overflow_are_refused),
        context_test(pieces_cover_each_item_once),
        context_test(a_cancelled_job_runs_no_piece),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
