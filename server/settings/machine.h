// How much of the machine this process may use.
#ifndef SERVER_SETTINGS_MACHINE_H
#define SERVER_SETTINGS_MACHINE_H

#include <stdint.h>

typedef struct {
    uint64_t cpus;
    uint64_t memory;
} machine_limits;

// The CPUs of the affinity mask and the physical memory, within the cgroup limits.
machine_limits machine_limits_now(void);

// Lowers `limits` to those of the process's cgroups (v1 and v2) and their ancestors. A part of a CPU counts
// as one. /proc and the mounts are looked for under `root`, which is "" outside tests.
machine_limits machine_limits_in_cgroups(const char *root, machine_limits limits);

#endif
