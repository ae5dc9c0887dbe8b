#include "server/settings/machine.h"
#include "tests/unit/support/support.h"

#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define V2_MOUNT "30 25 0:26 / /cg rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate\n"

static int make_root(void **root) {
    *root = strdup("/tmp/tensord-machine-XXXXXX");
    return *root && mkdtemp(*root) ? 0 : -1;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk) {
    (void)status, (void)type, (void)walk;
    return remove(path);
}

static int remove_root(void **root) {
    int result = nftw(*root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    free(*root);
    return result;
}

static void put(void **root, const char *name, const char *text) {
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/%s", (char *)*root, name);
    for (char *slash = strchr(path + strlen(*root), '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    assert_true(fputs(text, file) >= 0);
    assert_int_equal(fclose(file), 0);
}

static void assert_limits(void **root, uint64_t cpus, uint64_t memory) {
    machine_limits limits = machine_limits_in_cgroups(*root, (machine_limits){.cpus = 16, .memory = 9000});
    assert_int_equal(limits.cpus, cpus);
    assert_int_equal(limits.memory, memory);
}

static void v2_takes_the_tightest_ancestor(void **root) {
    put(root, "proc/self/cgroup", "0::/pods/one:a\n");
    put(root, "proc/self/mountinfo", "1 0 8:1 / / rw - ext4 /dev/sda rw\n" V2_MOUNT);
    put(root, "cg/pods/one:a/cpu.max", "max 100000\n");
    put(root, "cg/pods/one:a/memory.max", "max\n");
    put(root, "cg/other/memory.max", "1\n");
    assert_limits(root, 16, 9000);
    put(root, "cg/pods/one:a/memory.max", "5000\n");
    put(root, "cg/pods/cpu.max", "250000 100000\n");
    assert_limits(root, 3, 5000);
    put(root, "cg/memory.max", "4000\n");
    put(root, "cg/pods/one:a/cpu.max", "1000 100000\n");
    assert_limits(root, 1, 4000);
}

static void v1_follows_each_controller(void **root) {
    put(root, "proc/self/cgroup", "5:cpuset:/x\n4:memory:/docker/id/app\n3:cpu,cpuacct:/docker/id\n0::/\n");
    put(root, "proc/self/mountinfo",
        "31 25 0:27 /docker/id /cg/my\\040memory ro - cgroup cgroup rw,memory\n"
        "32 25 0:28 /docker/id /cg/cpu ro master:1 - cgroup cgroup rw,cpu,cpuacct\n"
        "33 25 0:29 / /cg/cpuset ro - cgroup cgroup rw,cpuset\n");
    put(root, "cg/cpuset/memory.limit_in_bytes", "1\n");
    put(root, "cg/my memory/memory.limit_in_bytes", "9223372036854771712\n");
    put(root, "cg/cpu/cpu.cfs_quota_us", "-1\n");
    put(root, "cg/cpu/cpu.cfs_period_us", "50000\n");
    assert_limits(root, 16, 9000);
    put(root, "cg/my memory/app/memory.limit_in_bytes", "2000\n");
    put(root, "cg/cpu/cpu.cfs_quota_us", "200000\n");
    assert_limits(root, 4, 2000);
}

static void a_group_outside_the_mount_takes_its_top(void **root) {
    put(root, "proc/self/cgroup", "0::/../host\n");
    put(root, "proc/self/mountinfo", V2_MOUNT);
    put(root, "host/memory.max", "1\n");
    put(root, "cg/memory.max", "3000\n");
    assert_limits(root, 16, 3000);
}

static void missing_or_garbled_files_set_no_limit(void **root) {
    assert_limits(root, 16, 9000);
    put(root, "proc/self/cgroup", "\njunk\n1:cpu\n0::\n0::/");
    assert_limits(root, 16, 9000);
    put(root, "proc/self/mountinfo", "\n1 2\n - cgroup2\n1 - cgroup2 a b\n" V2_MOUNT);
    put(root, "cg/cpu.max", "5 0\n");
    put(root, "cg/memory.max", "");
    assert_limits(root, 16, 9000);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(v2_takes_the_tightest_ancestor, make_root, remove_root),
        cmocka_unit_test_setup_teardown(v1_follows_each_controller, make_root, remove_root),
        cmocka_unit_test_setup_teardown(a_group_outside_the_mount_takes_its_top, make_root, remove_root),
        cmocka_unit_test_setup_teardown(missing_or_garbled_files_set_no_limit, make_root, remove_root),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
