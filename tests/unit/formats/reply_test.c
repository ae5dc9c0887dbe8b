#include "server/formats/reply.h"

#include "tests/unit/support/calls.h"
#include "tests/unit/support/support.h"

#include <string.h>

static void a_small_reply_is_one_allocation_and_one_part(void **state) {
    (void)state;
    td_context *context = test_context_new(false, 1);
    reply out = {0};
    char value[] = "2,3";
    assert_true(reply_add_header(context, &out, "Tensor-Shape", value));
    value[0] = '9';
    assert_true(reply_text(context, &out, "one ") && reply_borrow(context, &out, value, 0, NULL) &&
                reply_text(context, &out, "two"));
    assert_int_equal(test_host_of(context)->allocations, 1);
    assert_int_equal(out.part_count, 1);
    assert_string_equal(out.headers[0].value, "2,3");
    assert_string_equal(reply_as_text(context, &out), "one two");
    assert_true(reply_add_header(context, &out, "Second", ""));
    assert_false(reply_add_header(context, &out, "Third", ""));
    assert_error(context, TD_INTERNAL, "Third");
    test_context_free(context);
}

static void add_randomly(td_context *context, test_random *random, const td_tensor *piece, reply *out) {
    int64_t way = random_between(random, 0, 2);
    if (way == 0) {
        assert_true(reply_borrow(context, out, piece->data, piece->count, piece->buffer));
    } else if (way == 1) {
        assert_true(reply_copy(context, out, piece->data, piece->count));
    } else {
        char *room = reply_reserve(context, out, piece->count + 100);
        assert_non_null(room);
        memset(mempcpy(room, piece->data, piece->count), '#', 100);
        assert_true(reply_commit(context, out, piece->count));
    }
}

static void any_mix_of_pieces_outlives_its_scopes(void **state) {
    (void)state;
    enum { PIECES = 300, MAX_PIECE = 4096 };
    static char expected[PIECES * MAX_PIECE];
    test_random random = {3};
    for (int round = 0; round < 20; round++) {
        td_context *context = test_context_new(false, 1);
        reply out = {0};
        char *end = expected;
        for (int i = 0; i < PIECES; i++) {
            td_scope scope = td_scope_open(context);
            int64_t size = random_between(&random, 0, MAX_PIECE >> random_between(&random, 0, 12));
            td_tensor piece = random_tensor(context, &random, TD_UINT8, 1, &size);
            end = mempcpy(end, piece.data, piece.count);
            add_randomly(context, &random, &piece, &out);
            td_scope_close(context, scope);
        }
        assert_int_equal(out.size, end - expected);
        assert_memory_equal(reply_as_text(context, &out), expected, out.size);
        test_context_free(context);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_small_reply_is_one_allocation_and_one_part),
        cmocka_unit_test(any_mix_of_pieces_outlives_its_scopes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
