// Loading a folder while allocations fail, files change and the daemon stops.
#include "server/catalogue/load.h"

#include "tests/unit/support/calls.h"
#include "tests/unit/support/support.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const char *const files[][2] = {
    {"table.json", "[10,20,30]"},
    {"names.txt", "a\nb\nc\n"},
    {"lookup.json", "{\"arguments\":[\"x\"],\"constants\":{\"t\":\"table.json\"},"
                    "\"steps\":[{\"op\":\"gather\",\"args\":{\"x\":\"$t\",\"indices\":\"$x\"}}]}"},
    {"both.json", "{\"arguments\":[\"x\"],\"constants\":{\"n\":\"names.txt\"},\"example\":{\"x\":[2]},"
                  "\"steps\":[{\"name\":\"s\",\"pipeline\":\"lookup\",\"args\":{\"x\":\"$x\"}}],"
                  "\"results\":{\"row\":\"$s\",\"names\":\"$n\"}}"},
};

static struct {
    char path[32];
    budget memory;
    team crew;
    arena_pool pool;
    loader loader;
    td_host host;
    const td_host *real_host;
    size_t allocations;
    // It runs at the allocation with this number, which fails if it gives false.
    size_t event_at;
    bool (*event)(td_context *context);
} rig;

static const char *path_of(size_t file) {
    static char path[64];
    (void)snprintf(path, sizeof path, "%s/%s", rig.path, files[file][0]);
    return path;
}

static void write_file(size_t file, const char *text) {
    FILE *out = fopen(path_of(file), "we");
    assert_true(out && fputs(text, out) >= 0 && fclose(out) == 0);
}

static void *allocate(td_context *context, size_t size) {
    return ++rig.allocations == rig.event_at && !rig.event(context) ? NULL
                                                                    : rig.real_host->allocate(context, size);
}

static void *resize(td_context *context, void *memory, size_t size, size_t new_size) {
    return ++rig.allocations == rig.event_at && !rig.event(context)
               ? NULL
               : rig.real_host->resize(context, memory, size, new_size);
}

static void report(const char *path, const char *message) {
    fail_msg("%s, with an event at allocation %zu: %s", path, rig.event_at, message);
}

static void reset_pool(void) {
    arena_pool_init(&rig.pool, &rig.memory, &rig.crew, false, 0);
    rig.real_host = rig.pool.host;
    rig.host = *rig.real_host;
    rig.host.allocate = allocate;
    rig.host.resize = resize;
    rig.pool.host = &rig.host;
}

static int set_up(void **state) {
    (void)state;
    memset(&rig, 0, sizeof rig);
    assert_non_null(mkdtemp(memcpy(rig.path, "/tmp/tensord-XXXXXX", sizeof "/tmp/tensord-XXXXXX")));
    for (size_t file = 0; file < TD_COUNT(files); file++) {
        write_file(file, files[file][1]);
    }
    budget_init(&rig.memory, (size_t)16 << 20);
    reset_pool();
    rig.loader = (loader){&rig.pool, {.path = rig.path}, call_example, report, false, {0}};
    return !team_start(&rig.crew, 1);
}

static int tear_down(void **state) {
    (void)state;
    for (size_t file = 0; file < TD_COUNT(files); file++) {
        unlink(path_of(file));
    }
    folder_forget(&rig.loader.source);
    team_stop(&rig.crew);
    budget_destroy(&rig.memory);
    return rmdir(rig.path) != 0 || rig.memory.used != 0;
}

static catalogue *load(const catalogue *previous) {
    catalogue *loaded = NULL;
    rig.allocations = rig.event_at = 0;
    assert_int_equal(loader_run(&rig.loader, previous, &loaded), LOAD_DONE);
    return loaded;
}

static void assert_postponed(size_t event_at, bool (*event)(td_context *), td_code code) {
    catalogue *loaded = NULL;
    rig.allocations = 0;
    rig.event_at = event_at;
    rig.event = event;
    assert_int_equal(loader_run(&rig.loader, NULL, &loaded), LOAD_POSTPONED);
    assert_int_equal(rig.loader.obstacle.code, code);
    assert_int_equal(rig.memory.used, 0);
    assert_true(!loaded && LIST_EMPTY(&rig.pool.arenas));
}

static size_t count_allocations(void) {
    catalogue_release(load(NULL));
    assert_true(rig.allocations > 20);
    return rig.allocations;
}

static bool refuse(td_context *context) {
    return td_fail(context, TD_OVERLOADED, "the allocation failed");
}

static void any_allocation_may_fail(void **state) {
    (void)state;
    for (size_t at = count_allocations(); at > 0; at--) {
        assert_postponed(at, refuse, TD_OVERLOADED);
    }
}

static bool cancel(td_context *context) {
    (void)context;
    arena_pool_cancel(&rig.pool);
    return true;
}

static void a_load_can_be_cancelled_at_any_point(void **state) {
    (void)state;
    for (size_t at = count_allocations(); at > 0; at--) {
        reset_pool();
        assert_postponed(at, cancel, TD_SHUTTING_DOWN);
    }
}

static bool rewrite_table(td_context *context) {
    (void)context;
    write_file(0, "[11,21,31]");
    return true;
}

static void a_file_that_changes_during_a_load_postpones_it(void **state) {
    (void)state;
    size_t count = count_allocations();
    for (size_t quarter = 0; quarter <= 4; quarter++) {
        assert_postponed(TD_MAX(1, count * quarter / 4), rewrite_table, TD_OVERLOADED);
    }
}

static void assert_example_has(const catalogue *snapshot, const char *text) {
    td_context *context = test_context_new(false, 1);
    const char *reply_text = call_example(context, catalogue_find_op(snapshot, "both"), SIZE_MAX);
    assert_true(reply_text && strstr(reply_text, text) && strstr(reply_text, "[\"a\",\"b\",\"c\"]"));
    test_context_free(context);
}

static void snapshots_share_only_unchanged_files(void **state) {
    (void)state;
    catalogue *first = load(NULL);
    assert_false(folder_has_changed(&rig.loader.source));
    rewrite_table(NULL);
    assert_true(folder_has_changed(&rig.loader.source));
    catalogue *second = load(first);
    assert_ptr_equal(first->constants[0], second->constants[0]);
    assert_ptr_not_equal(first->constants[1], second->constants[1]);
    assert_example_has(first, "[30]");
    catalogue_release(first);
    assert_example_has(second, "[31]");
    assert_int_equal(catalogue_bytes(second), rig.memory.used);
    catalogue_release(second);
}

#define load_test(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {load_test(any_allocation_may_fail),
                                       load_test(a_load_can_be_cancelled_at_any_point),
                                       load_test(a_file_that_changes_during_a_load_postpones_it),
                                       load_test(snapshots_share_only_unchanged_files)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
