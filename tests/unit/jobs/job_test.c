#include "server/jobs/job.h"
#include "tests/unit/support/support.h"

#define BODY_SIZE (SMALL_BODY + 1)

typedef struct {
    // How many bytes of the body the reply holds, and into how many pieces the job splits itself.
    size_t overlap, pieces;
    // It allocates this many blocks, and frees each at once unless it keeps them.
    size_t blocks, block_size;
    bool keeps_blocks;
    // The serial work that it announces.
    size_t work;
} probe;

static void do_nothing(void *argument, size_t begin, size_t end) {
    (void)argument, (void)begin, (void)end;
}

// The reply starts just before the body, as one does that is merged with its neighbour in memory.
static bool run(struct job *job) {
    const probe *asked = job->owner;
    for (size_t i = 0; i < asked->blocks; i++) {
        void *block = td_allocate(&job->context, asked->block_size, 1);
        if (!block) {
            return false;
        }
        td_free(&job->context, asked->keeps_blocks ? NULL : block);
    }
    return reply_borrow(&job->context, &job->reply, job->body - 1, 1 + asked->overlap, NULL) &&
           td_expect_work(&job->context, asked->work) &&
           td_parallel(&job->context, asked->pieces, 1, do_nothing, NULL);
}

// Returns the job as it stood after its run.
static struct job after_running(probe asked, size_t body_size) {
    static const uint8_t body[BODY_SIZE];
    budget memory;
    budget_init(&memory, (size_t)1 << 24);
    struct job job = {.run = run, .owner = &asked, .max_body = BODY_SIZE};
    job_init(&job, &memory, NULL, false);
    job.account.is_small = body_size <= SMALL_BODY;
    assert_true(job_resize_body(&job, body_size));
    job_append(&job, body, body_size);
    job_run(&job);
    struct job seen = job;
    job_release(&job);
    budget_destroy(&memory);
    return seen;
}

static void a_body_stays_while_any_byte_of_the_reply_is_in_it(void **state) {
    (void)state;
    assert_non_null(after_running((probe){.overlap = 65536}, BODY_SIZE).body);
    assert_null(after_running((probe){.overlap = 0}, BODY_SIZE).body);
}

static void much_work_on_little_memory_leaves_the_small_lane(void **state) {
    (void)state;
    assert_int_equal(after_running((probe){.pieces = 8}, 1).context.error.code, TD_OK);
    assert_true(after_running((probe){.pieces = 9}, 1).outgrew_lane);
    assert_int_equal(after_running((probe){.work = SMALL_TURNOVER}, 1).context.error.code, TD_OK);
    assert_true(after_running((probe){.work = SMALL_TURNOVER + 1}, 1).outgrew_lane);
    assert_int_equal(after_running((probe){.work = SIZE_MAX}, BODY_SIZE).context.error.code, TD_OK);
}

static void lanes_go_by_live_bytes_and_by_the_turnover_of_large_blocks(void **state) {
    (void)state;
    assert_false(after_running((probe){.blocks = 20000, .block_size = 1000}, 1).outgrew_lane);
    assert_true(
        after_running((probe){.blocks = 2000, .block_size = 1000, .keeps_blocks = true}, 1).outgrew_lane);
    assert_false(after_running((probe){.blocks = 50, .block_size = 100000}, 1).outgrew_lane);
    assert_true(after_running((probe){.blocks = 100, .block_size = 100000}, 1).outgrew_lane);
}

// It leaves no memory for the block that its reply would be sent through.
static bool fill_the_budget(struct job *job) {
    static const char bytes[SMALL_REPLY + 1];
    job->is_final = *(const bool *)job->owner;
    if (!reply_borrow(&job->context, &job->reply, bytes, sizeof bytes, NULL)) {
        return false;
    }
    job->account.budget->used = job->account.budget->limit;
    return true;
}

static void a_job_that_has_changed_its_inputs_does_not_fail_afterwards(void **state) {
    (void)state;
    for (int i = 0; i < 2; i++) {
        bool is_final = i == 1;
        budget memory;
        budget_init(&memory, (size_t)1 << 24);
        struct job job = {.run = fill_the_budget, .owner = &is_final};
        job_init(&job, &memory, NULL, false);
        job_run(&job);
        assert_int_equal(job.context.error.code, is_final ? TD_OK : TD_OVERLOADED);
        assert_int_equal(job.reply.size, is_final ? SMALL_REPLY + 1 : 0);
        job_release(&job);
        budget_destroy(&memory);
    }
}

static void lent_memory_is_aligned_and_a_block_can_grow_out_of_it(void **state) {
    (void)state;
    static char block[1024];
    budget memory;
    budget_init(&memory, (size_t)1 << 24);
    struct job job = {0};
    job_init(&job, &memory, NULL, false);
    account_borrow(&job.account, block + 1, sizeof block - 1);
    char *first = td_copy_text(&job.context, "first", 5);
    char *second = td_allocate(&job.context, 500, 1);
    assert_int_equal(memory.used, 0);
    assert_int_equal(((uintptr_t)first | (uintptr_t)second) % TD_ALIGNMENT, 0);
    assert_true(first > block && second > first + 5 && second + 500 <= block + sizeof block);
    td_free(&job.context, second);
    assert_ptr_equal(td_allocate(&job.context, 500, 1), second);

    first = td_resize(&job.context, first, 500, 1);
    assert_string_equal(first, "first");
    assert_true(memory.used >= 500);
    job_release(&job);
    assert_int_equal(memory.used, 0);
    budget_destroy(&memory);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_body_stays_while_any_byte_of_the_reply_is_in_it),
        cmocka_unit_test(much_work_on_little_memory_leaves_the_small_lane),
        cmocka_unit_test(lanes_go_by_live_bytes_and_by_the_turnover_of_large_blocks),
        cmocka_unit_test(a_job_that_has_changed_its_inputs_does_not_fail_afterwards),
        cmocka_unit_test(lent_memory_is_aligned_and_a_block_can_grow_out_of_it)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
