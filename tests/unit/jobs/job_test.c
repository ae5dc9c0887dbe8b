#include "server/jobs/job.h"
#include "tests/unit/support/support.h"

#define BODY_SIZE (SMALL_BODY + 1)

enum { X, OVERLAP, PIECES };

static void do_nothing(void *argument, size_t begin, size_t end) {
    (void)argument, (void)begin, (void)end;
}

// The result starts just before the body, as one does that is merged with its neighbour in memory.
static bool run(td_context *context, const td_node *node, td_tensor *results) {
    *results = node->arguments[X].tensor;
    results->data = (char *)results->data - 1;
    return td_tensor_describe(context, TD_UINT8, 1, (int64_t[]){1 + node->arguments[OVERLAP].integer},
                              results) &&
           td_parallel(context, (size_t)node->arguments[PIECES].integer, 1, do_nothing, NULL);
}

static const td_op probe = {
    .name = "probe",
    .parameters = (const td_parameter[]){{.name = "x"},
                                         {.name = "overlap", .kind = TD_INTEGER, .fallback = "0"},
                                         {.name = "pieces", .kind = TD_INTEGER, .fallback = "0"},
                                         {0}},
    .results = (const td_result[]){{.name = "y", .summary = ""}, {0}},
    .run = run,
};

// Returns the job as it stood after its run.
static job after_running(const char *query, size_t body_size, const char *shape) {
    static const uint8_t body[BODY_SIZE];
    budget memory;
    budget_init(&memory, (size_t)1 << 24);
    job work = {.call = {.op = &probe, .query = query, .max_body = BODY_SIZE, .max_memory = memory.limit}};
    work.call.headers[HEADER_TENSOR_DTYPE] = "uint8";
    work.call.headers[HEADER_TENSOR_SHAPE] = shape;
    job_init(&work, &memory, NULL, false);
    work.account.is_small = body_size <= SMALL_BODY;
    assert_true(job_resize_body(&work, body_size));
    job_append(&work, body, body_size);
    job_run(&work);
    job seen = work;
    job_release(&work);
    budget_destroy(&memory);
    return seen;
}

static void a_body_stays_while_any_byte_of_the_reply_is_in_it(void **state) {
    (void)state;
    assert_non_null(after_running("overlap=65536", BODY_SIZE, "65537").body);
    assert_null(after_running("overlap=0", BODY_SIZE, "65537").body);
}

static void much_work_on_little_memory_leaves_the_small_lane(void **state) {
    (void)state;
    assert_int_equal(after_running("pieces=8", 1, "1").context.error.code, TD_OK);
    assert_true(after_running("pieces=9", 1, "1").outgrew_lane);
}

static void lent_memory_is_aligned_and_a_block_can_grow_out_of_it(void **state) {
    (void)state;
    static char block[1024];
    budget memory;
    budget_init(&memory, (size_t)1 << 24);
    job work = {0};
    job_init(&work, &memory, NULL, false);
    account_borrow(&work.account, block + 1, sizeof block - 1);
    char *first = td_copy_text(&work.context, "first", 5);
    char *second = td_allocate(&work.context, 500, 1);
    assert_int_equal(memory.used, 0);
    assert_int_equal(((uintptr_t)first | (uintptr_t)second) % TD_ALIGNMENT, 0);
    assert_true(first > block && second > first + 5 && second + 500 <= block + sizeof block);
    td_free(&work.context, second);
    assert_ptr_equal(td_allocate(&work.context, 500, 1), second);

    first = td_resize(&work.context, first, 500, 1);
    assert_string_equal(first, "first");
    assert_true(memory.used >= 500);
    job_release(&work);
    assert_int_equal(memory.used, 0);
    budget_destroy(&memory);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_body_stays_while_any_byte_of_the_reply_is_in_it),
        cmocka_unit_test(much_work_on_little_memory_leaves_the_small_lane),
        cmocka_unit_test(lent_memory_is_aligned_and_a_block_can_grow_out_of_it)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
