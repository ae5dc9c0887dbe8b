#include "server/jobs/budget.h"
#include "server/jobs/poison.h"
#include "tests/unit/support/support.h"

#include <string.h>

#define MIB ((size_t)1 << 20)

static void never_fitting_differs_from_not_fitting_now(void **state) {
    (void)state;
    budget memory;
    budget_init(&memory, 16 * MIB);
    account first = {.budget = &memory}, second = {.budget = &memory};
    td_error error = {0};
    assert_null(account_allocate(&first, 16 * MIB + 1, &error));
    assert_int_equal(error.code, TD_TOO_LARGE);

    void *held = account_allocate(&first, 10 * MIB, &(td_error){0});
    assert_non_null(held);
    error = (td_error){0};
    assert_null(account_allocate(&second, 10 * MIB, &error));
    assert_int_equal(error.code, TD_OVERLOADED);
    assert_int_equal(second.wanted, 10 * MIB);

    account_release(&first, held, 10 * MIB);
    held = account_allocate(&second, 16 * MIB, &(td_error){0});
    assert_non_null(held);
    assert_int_equal(memory.cache.bytes, 0);
    account_release(&second, held, 16 * MIB);
    budget_destroy(&memory);
}

static void large_jobs_leave_a_slice_to_small_ones(void **state) {
    (void)state;
    budget memory;
    budget_init(&memory, 16 * MIB);
    account first = {.budget = &memory}, second = {.budget = &memory},
            small = {.budget = &memory, .is_small = true};
    void *large = account_allocate(&first, 15 * MIB, &(td_error){0});
    assert_null(account_allocate(&second, MIB / 2, &(td_error){0}));
    void *little = account_allocate(&small, MIB / 2, &(td_error){0});
    assert_non_null(little);
    account_release(&first, large, 15 * MIB);
    account_release(&small, little, MIB / 2);
    budget_destroy(&memory);
}

static void released_pages_are_reused(void **state) {
    (void)state;
    budget memory;
    budget_init(&memory, 64 * MIB);
    account owner = {.budget = &memory};
    void *pages = account_allocate(&owner, 4 * MIB, &(td_error){0});
    account_release(&owner, pages, 4 * MIB);
    assert_ptr_equal(account_allocate(&owner, 3 * MIB, &(td_error){0}), pages);
    assert_int_equal(memory.used, 3 * MIB);
    account_release(&owner, pages, 3 * MIB);
    page_cache_trim(&memory.cache, SIZE_MAX, UINT64_MAX);
    assert_int_equal(memory.cache.bytes, 0);
}

static char *grow_by_steps(account *owner, size_t size) {
    char *block = NULL;
    for (size_t held = 0; held < size; held += MIB / 4) {
        block = account_resize(owner, block, held, held + MIB / 4, &(td_error){0});
        assert_non_null(block);
        block[held] = 'g';
    }
    return block;
}

static void a_growing_block_reuses_kept_pages(void **state) {
    (void)state;
    budget memory;
    budget_init(&memory, 64 * MIB);
    account owner = {.budget = &memory};
    char *pages = memset(account_allocate(&owner, 4 * MIB, &(td_error){0}), 'k', 4 * MIB);
    account_release(&owner, pages, 4 * MIB);

    assert_ptr_equal(grow_by_steps(&owner, 3 * MIB), pages);
    assert_true(pages[0] == 'g' && pages[3 * MIB - 1] == 'k');
    assert_ptr_equal(account_resize(&owner, pages, 3 * MIB, MIB, &(td_error){0}), pages);
    assert_int_equal(memory.used, MIB);
    account_release(&owner, pages, MIB);

    // The block is whole again, and what outgrows it takes its pages along.
    pages = grow_by_steps(&owner, 5 * MIB);
    assert_true(pages[0] == 'g' && pages[4 * MIB - 1] == 'k' && pages[5 * MIB - 1] == 0);
    account_release(&owner, pages, 5 * MIB);
    budget_destroy(&memory);
    assert_int_equal(memory.cache.bytes, 0);
}

static void a_small_use_does_not_renew_a_large_kept_block(void **state) {
    (void)state;
    budget memory;
    budget_init(&memory, 64 * MIB);
    account owner = {.budget = &memory};
    account_release(&owner, account_allocate(&owner, 8 * MIB, &(td_error){0}), 8 * MIB);
    uint64_t kept_at_ns = memory.cache.kept[0].kept_at_ns;
    account_release(&owner, grow_by_steps(&owner, MIB), MIB);
    page_cache_trim(&memory.cache, SIZE_MAX, kept_at_ns + 1);
    assert_in_range(memory.cache.bytes, 0, MIB);
    budget_destroy(&memory);
}

static void random_resizes_keep_the_bytes_and_the_limit(void **state) {
    (void)state;
    test_random random = {1};
    budget memory;
    budget_init(&memory, 8 * MIB);
    struct {
        account owner;
        uint8_t *data;
        size_t size;
    } blocks[6] = {0};
    for (int round = 0; round < 600; round++) {
        int at = (int)random_between(&random, 0, TD_COUNT(blocks) - 1);
        size_t size = (size_t)random_between(&random, 1, 1 << random_between(&random, 4, 22));
        blocks[at].owner.budget = &memory;
        uint8_t *moved =
            account_resize(&blocks[at].owner, blocks[at].data, blocks[at].size, size, &(td_error){0});
        if (moved) {
            size_t kept = TD_MIN(size, blocks[at].size);
            assert_true(kept == 0 || (moved[0] == at && moved[kept - 1] == at));
            assert_int_equal((uintptr_t)moved % TD_ALIGNMENT, 0);
            blocks[at].data = memset(moved, at, size);
            blocks[at].size = size;
        }
        assert_true(memory.used + memory.cache.bytes <= memory.limit);
    }
    for (size_t at = 0; at < TD_COUNT(blocks); at++) {
        account_release(&blocks[at].owner, blocks[at].data, blocks[at].size);
    }
    assert_int_equal(memory.used, 0);
    budget_destroy(&memory);
}

static void freed_small_blocks_count_as_kept_and_give_way(void **state) {
    (void)state;
    budget memory;
    budget_init(&memory, 16 * MIB);
    account first = {.budget = &memory}, second = {.budget = &memory};
    void *blocks[100];
    for (size_t i = 0; i < TD_COUNT(blocks); i++) {
        blocks[i] = account_allocate(&first, 120000, &(td_error){0});
        assert_non_null(blocks[i]);
    }
    size_t held = memory.used;
    assert_in_range(held, 120000 * TD_COUNT(blocks), 150000 * TD_COUNT(blocks));
    for (size_t i = 0; i < TD_COUNT(blocks); i++) {
        account_release(&first, blocks[i], 120000);
    }
    assert_int_equal(memory.used, 0);
    assert_int_equal(memory.cache.bytes, held);
    void *whole = account_allocate(&second, 16 * MIB, &(td_error){0});
    assert_int_equal(memory.cache.bytes, 0);
    account_release(&second, whole, 16 * MIB);
    budget_destroy(&memory);
}

static void assert_filled_with(const uint8_t *data, size_t size, uint8_t value) {
    assert_true(data[0] == value && memcmp(data, data + 1, size - 1) == 0);
}

static void small_blocks_never_overlap_and_their_gaps_are_reused(void **state) {
    (void)state;
    test_random random = {2};
    budget memory;
    budget_init(&memory, 64 * MIB);
    account owner = {.budget = &memory};
    struct {
        uint8_t *data;
        size_t size;
    } blocks[200] = {0};
    size_t live = 0, most_live = 0;
    for (int round = 0; round < 20000; round++) {
        size_t at = (size_t)random_between(&random, 0, TD_COUNT(blocks) - 1);
        if (blocks[at].data) {
            assert_filled_with(blocks[at].data, blocks[at].size, (uint8_t)at);
            account_release(&owner, blocks[at].data, blocks[at].size);
            live -= blocks[at].size;
        }
        size_t size = (size_t)random_between(&random, 1, (1 << random_between(&random, 1, 17)) - 1);
        blocks[at].data = memset(account_allocate(&owner, size, &(td_error){0}), (int)at, size);
        blocks[at].size = size;
        live += size;
        most_live = TD_MAX(most_live, live);
        assert_int_equal((uintptr_t)blocks[at].data % TD_ALIGNMENT, 0);
        assert_in_range(memory.used, live, 2 * most_live + MIB / 2);
    }
    for (size_t at = 0; at < TD_COUNT(blocks); at++) {
        account_release(&owner, blocks[at].data, blocks[at].size);
    }
    assert_int_equal(memory.used, 0);
    budget_destroy(&memory);
}

#ifdef __SANITIZE_ADDRESS__
static void the_sanitizer_sees_a_stale_pointer_to_kept_pages(void **state) {
    (void)state;
    budget memory;
    budget_init(&memory, 16 * MIB);
    account owner = {.budget = &memory};
    for (int round = 0; round < 2; round++) {
        char *block = account_allocate(&owner, MIB, &(td_error){0});
        assert_null(__asan_region_is_poisoned(block, MIB));
        account_release(&owner, block, MIB);
        assert_true(__asan_address_is_poisoned(block + MIB - 1));
    }
    budget_destroy(&memory);
}
#endif

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(never_fitting_differs_from_not_fitting_now),
        cmocka_unit_test(large_jobs_leave_a_slice_to_small_ones),
        cmocka_unit_test(released_pages_are_reused),
        cmocka_unit_test(a_growing_block_reuses_kept_pages),
        cmocka_unit_test(a_small_use_does_not_renew_a_large_kept_block),
        cmocka_unit_test(freed_small_blocks_count_as_kept_and_give_way),
        cmocka_unit_test(small_blocks_never_overlap_and_their_gaps_are_reused),
        cmocka_unit_test(random_resizes_keep_the_bytes_and_the_limit),
#ifdef __SANITIZE_ADDRESS__
        cmocka_unit_test(the_sanitizer_sees_a_stale_pointer_to_kept_pages),
#endif
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
